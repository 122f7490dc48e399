#pragma once

// What a lowering is written with. It is a function from a Sketch to the node's outputs:
//
//   Operands softsign(Sketch& s) {
//     Value& x = s.input(0);
//     return {s("Div", {x, s("Add", {s("Abs", {x}), s.like(x, 1)})})};
//   }
//
// It draws on scrap paper, so it may decline at any point, and may use any op that has a lowering itself.
// A node in a form or with a type that the opset lacks is converted, and the result is checked for it.

#include <string_view>
#include <vector>

#include "rewrite/emitter.h"

namespace onnxfix {

/// An Emitter whose `opset()` is the one to write for, with stand-ins for the inputs of the node to lower.
class Sketch : public Emitter {
 public:
  Sketch(const Emitter& emitter, const Node& node, std::vector<Value*> inputs)
      : Sketch(emitter, node, std::move(inputs), node.attributes()) {}
  /// For the node as it would be with other attributes.
  Sketch(const Emitter& emitter, const Node& node, std::vector<Value*> inputs, const Attributes& attributes)
      : Emitter(emitter), original(node), attributes(attributes), inputs_(std::move(inputs)) {}

  /// For its op, opset and outputs. Its inputs belong to another model: use `input`.
  const Node& original;
  const Attributes& attributes;
  /// Set by a lowering whose nodes mean what they do at another opset than `opset()`.
  std::optional<int64_t> written_for;

  template <class... Args>
  [[noreturn]] void decline(fmt::format_string<Args...> reason, Args&&... args) const {
    throw Unsupported(reason, std::forward<Args>(args)...);
  }

  const std::vector<Value*>& inputs() const { return inputs_; }
  Value* optional_input(size_t index) const { return index < inputs_.size() ? inputs_[index] : nullptr; }
  /// Whether anything reads this output. For one that nothing reads, a lowering may return null, or too few.
  bool wants(size_t output) const { return original.output(output) && !original.output(output)->uses().empty(); }

  // These decline if the answer isn't known.
  Value& input(size_t index) const;
  DataType element(const Value& value) const;
  int64_t rank(const Value& value) const;
  int64_t size(const Value& value, int64_t axis) const;
  Tensor content(const Value& value) const;
  /// The axis counted from the front, which is all that ops take before opset 11.
  int64_t axis(const Value& value, int64_t axis) const { return axis < 0 ? axis + rank(value) : axis; }

 private:
  std::vector<Value*> inputs_;
};

struct Lowering {
  /// "Gelu", "com.microsoft.Gelu"
  std::string_view op;
  Operands (*draw)(Sketch&);
};

/// Each file of lowerings defines `Lowerings NAME_lowerings()`, and has a line in lowering.cpp.
using Lowerings = std::vector<Lowering>;

}  // namespace onnxfix
