#pragma once

// Shapes in which every dim is an expression of the model's dynamic dims.
//
// Analysis alone can only hand a dim's name on, so it loses track at the first Reshape or strided window:
//
//                                      Analysis       SymbolicSizes
//   x                                  [n, h, 8]      [n, h, 8]
//   p = MaxPool<strides = [2, 1]>(x)   [n, ?, 8]      [n, h // 2, 8]
//   y = Reshape(p, [-1, 8])            [?, 8]         [(h // 2)*n, 8]
//
// This runs an Analysis of its own, and after each node works out the dims that are still open. Where it has no rule,
// or the size depends on data as that of NonZero does, it makes up a new variable.
//
// What it says holds for each run in which no tensor is empty, no size passes 32 bits and every window fits its input.
// It trusts the names of the inputs' dims, and no other annotation.

#include <unordered_map>

#include "analysis/analysis.h"
#include "analysis/node_sizes.h"

namespace onnxfix {

class SymbolicSizes {
 public:
  /// `always` is for rewrites that rest on the answers alone. It allows for empty tensors, such as a first step's
  /// cache. It trusts no dim's name, since runtimes don't check that two axes called "sequence" have one size.
  enum class Holds : bool { unless_empty, always };

  /// It doesn't follow later edits of the model.
  explicit SymbolicSizes(const Model& model, Holds holds = Holds::unless_empty);
  /// By input and axis.
  using AxisNames = std::map<std::pair<const Value*, size_t>, std::string>;
  /// As if these axes had these names. It infers nothing yet: call `refresh` for each node in order, and `assume` after
  /// it to see what would follow from an edit.
  SymbolicSizes(const Model& model, const AxisNames& names);
  SymbolicSizes(const SymbolicSizes&) = delete;
  SymbolicSizes& operator=(const SymbolicSizes&) = delete;

  void refresh(const Node& node) { analysis_.refresh(node); }
  void assume(const Value& value, DataType element, std::span<const Size> shape);

  const Facts& facts(const Value& value) { return analysis_.facts(value); }
  /// A negative axis counts from the end. Nothing if the rank isn't known.
  std::optional<Size> size(const Value& value, int64_t axis);
  /// The content of an integer scalar or short list, such as the result of Shape. Empty if nothing is known of it.
  PartialSizes elements(const Value& value);
  /// Its content, if that is the same at all sizes.
  const LiteralRef& constant(const Value& value) { return analysis_.facts(value).constant; }
  /// What a declared dim stands for: a number, or an expression of the inputs' dims such as "past + seq".
  std::optional<Size> declared(const Dim& dim) const;

  /// Whether the two axes are certain to have one size.
  bool are_equal(const Value& a, int64_t a_axis, const Value& b, int64_t b_axis);

  struct Dependence {
    /// Dims of the inputs. One without a name of its own is called like its axis: "x[0]".
    std::set<std::string> dims;
    /// The nodes that give a size which can't be expressed. All dims upstream of them count among `dims`.
    std::set<const Node*> nodes;
  };
  Dependence dependence(const Size& size) const;

 private:
  void assume_inputs(const Model& model, const AxisNames& names);
  void refine(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
              std::span<Facts> outputs);
  void name_open_dims(const Node& node, size_t index, Dims& dims);

  /// The names of the inputs' dims, but for those that only mean "unknown".
  std::set<std::string> input_names_;
  std::unordered_map<const Value*, std::set<std::string>> variables_of_input_;
  /// For each variable that was made up, the node whose result has that size.
  std::unordered_map<std::string, const Node*> origins_;
  SizeTable table_;
  Analysis analysis_;
};

}  // namespace onnxfix
