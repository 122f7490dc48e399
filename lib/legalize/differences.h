#pragma once

// Where onnxruntime and the standard disagree. Verification can't see these, since both of its runs share one reading.
// So `draft` in lowering.h holds every rewrite of a node to this table, which is also printed in docs/operators.md.

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "legalize/difference_forms.h"
#include "legalize/version_change.h"

namespace onnxfix {

struct Difference {
  enum class Kind : uint8_t {
    /// onnxruntime gives another result, which a model may rely on. A rewrite neither loses it nor brings it in.
    reading,
    /// onnxruntime gives garbage on ordinary inputs. A rewrite may lose that, but doesn't bring it in.
    bug,
    /// It shows only on degenerate inputs, and so stands in no rewrite's way.
    corner,
    /// Models count on onnxruntime here, so the executor and the analysis do the same.
    followed,
  };

  /// With spaces between them.
  std::string_view ops;
  std::string_view when;
  std::string_view in_onnxruntime;
  std::string_view in_standard;
  Kind kind;
  /// Null if it is followed.
  bool (*applies)(const NodeFacts&) = nullptr;
  /// Changes the node so that the standard gives what onnxruntime gave. It may decline.
  void (*keep)(Form&, Sketch&) = nullptr;
  /// Draws the standard's meaning in other ops, where the op's lowering doesn't.
  Operands (*avoid)(Sketch&) = nullptr;
  /// From this opset on, onnxruntime follows the standard.
  int64_t until = std::numeric_limits<int64_t>::max();

  Strings op_names() const;
};

/// "onnxruntime differs from the standard on ...", for a message.
std::string format_as(const Difference& difference);

using Differences = std::vector<const Difference*>;

std::span<const Difference> all_differences();

/// Those that apply to the node, or may since something about it isn't known.
Differences differences_at(const NodeFacts& facts);

/// Whether the same node gives other values in onnxruntime once its model imports this opset.
bool changes_in_onnxruntime(const Node& node, Analysis& analysis, int64_t opset);

/// Whether onnxruntime has a kernel for the node. Without one, there is no result of its own to keep.
bool has_onnxruntime_kernel(const Node& node, Analysis& analysis);

}  // namespace onnxfix
