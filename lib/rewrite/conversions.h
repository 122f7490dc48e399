#pragma once

#include <map>
#include <memory>

#include "ir/type.h"
#include "target/target.h"

namespace onnxfix {

enum class Storage : uint8_t { as_it_is, external, embedded };

/// Changes to what the model takes and gives. Each map is keyed by the name that the user gave.
struct InterfaceEdits {
  /// The values at which the model is cut. An empty list leaves that end as it is.
  Strings inputs;
  Strings outputs;
  std::map<std::string, std::string> renames;
  /// A file or values, as --input takes them.
  std::map<std::string, std::string> bindings;
  std::map<std::string, DataType> types;
  std::map<std::string, Ints> transposes;
};

/// What the user wants the model turned into. The default asks for nothing.
class Conversions {
 public:
  std::optional<int64_t> opset;
  std::optional<int64_t> ir_version;
  std::optional<DataType> precision;
  /// Op types and node names that --precision fp16 must leave in float32.
  Strings keep_float32;
  bool simplify = false;
  /// These three are set by the search for a model that works in the user's runtime: see pipeline/runtime_stage.h.
  bool asks_runtime = false;
  bool folds = false;
  /// Opt-in rules that are to fix what they can. What they can't is no finding.
  Strings extra_rules;
  InterfaceEdits edits;
  std::map<std::string, int64_t> set_dims;
  /// In a zoo, a name in `set_dims` or `edits` may be meant for the other models.
  bool dims_may_be_absent = false;
  std::map<std::string, Dims> set_shapes;
  Strings add_outputs;
  Storage storage = Storage::as_it_is;
  /// The location for weights that become external.
  std::string data_file = "model.onnx.data";

  /// The runtime to work for: the one that the user named, or else onnxruntime, where nearly every model ends up.
  /// It also lacks whatever the user rules out.
  const Target& target() const { return target_ ? *target_ : default_target(); }

  /// These two may come in any order.
  void name_target(Target named);
  /// An op, a domain or an element type. Throws UsageError if it is none of them.
  void rule_out(const std::string& op_or_type);

  /// The same target, and nothing else asked for.
  Conversions with_target_only() const;

 private:
  std::shared_ptr<const Target> target_;
};

/// For `Rule::wanted`.
inline bool wants_simplifying(const Conversions& conversions) { return conversions.simplify; }
/// The part of it that --bind needs too, so that what follows from a bound input goes away.
inline bool wants_folding(const Conversions& conversions) {
  return conversions.simplify || conversions.folds || !conversions.edits.bindings.empty();
}

}  // namespace onnxfix
