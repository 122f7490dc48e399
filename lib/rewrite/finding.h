#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "ir/data_type.h"

namespace onnxfix {

enum class Severity : uint8_t {
  /// The model is invalid, can't run, or is known to be wrong. Left unfixed, it fails the run.
  error,
  /// A hazard in a model that works, or a change that the user asked for.
  warning,
};

enum class Safety : uint8_t {
  /// The file leaves only one reading. Applied by default. See declared_evidence.h for when the driver overrules it.
  safe,
  /// A likely guess. Applied with --unsafe, when --select names the rule, or when --test-data confirms it.
  unsafe,
  /// There is no fix. The finding says what the user can do.
  none,
};

/// What a fix does to the numbers, and so what verification holds it to.
enum class Meaning : uint8_t {
  /// The old and the new nodes must agree.
  preserved,
  /// They must agree as far as the new element types allow, and the whole models are compared too.
  converted,
  /// The original has no meaning at the finding's place, or the fix is meant to change it. The result must run.
  supplied,
};

/// An axis of an input that worked at one size only, and now works at others.
struct FreedAxis {
  std::string input;
  size_t axis = 0;
  /// The one size at which the original has a meaning.
  int64_t size = 1;
  /// The same for axes that vary together.
  std::string symbol;
  /// Whether it counts samples, which must not influence each other.
  bool is_batch = false;
  /// Set if it is freed only on the way to this other size.
  std::optional<int64_t> new_size;
};

/// One way in which a fix changes one input or output of the model. Verification allows no others.
struct PortChange {
  enum class Side : uint8_t { input, output };
  enum class Kind : uint8_t {
    added,
    /// An input that had a default may also be removed by becoming a plain weight.
    removed,
    /// It keeps its place, type and shape under `new_name`.
    renamed,
    /// Its element type, or whether it is a tensor at all.
    type,
    /// Its declared rank, sizes or dim names.
    shape,
  };

  Side side;
  std::string name;
  Kind kind;
  std::string new_name;
};

/// What a fix did, by the ids of the edited model. Verification finds the changes by itself, and uses this only
/// to name the guilty rule and to know what was declared.
struct Footprint {
  std::vector<size_t> nodes;
  std::vector<size_t> values;
  /// The values that get their meaning from the fix.
  std::vector<size_t> supplied;
  std::vector<FreedAxis> freed;
  std::vector<PortChange> ports;
  bool changes_opsets = false;
  /// How many nodes the model has more than before, which is negative if it has fewer.
  int64_t node_change = 0;
  /// Set if it converts the whole model to this float type. Verification starts a step of its own there.
  std::optional<DataType> new_precision;
};

struct Finding {
  std::string rule;
  Severity severity = Severity::error;
  /// Of the fix, whether or not it was applied.
  Safety safety = Safety::none;
  Meaning meaning = Meaning::preserved;
  bool fixed = false;
  std::string location;
  std::string message;
  /// The user's next step, if it was not fixed.
  std::string help;
  /// How many different fixes test data could choose from.
  size_t alternatives = 0;
  Footprint footprint;

  /// Names it across attempts at one model.
  std::string key() const { return rule + "@" + location; }
  bool is_open_error() const { return !fixed && severity == Severity::error; }
};

}  // namespace onnxfix
