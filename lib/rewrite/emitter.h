#pragma once

#include <string>
#include <vector>

#include "analysis/analysis.h"
#include "rewrite/names.h"

namespace onnxfix {

/// A value, or null for an omitted input. It lets references and pointers stand in one list.
struct Operand {
  Operand(Value& value) : value(&value) {}
  Operand(Value* value) : value(value) {}
  Operand(std::nullptr_t) : value(nullptr) {}

  Value* value;
};

using Operands = std::vector<Operand>;

/// Makes new nodes at one place in a graph, with fresh names:
///
///   Emitter emit = rewriter.before(node);
///   Value& row = emit("Unsqueeze", {emit("Add", {x, emit.like(x, 1)})}, {{"axes", Ints{0}}});
class Emitter {
 public:
  /// Nodes go in front of `position`, or last if it is null. Their names begin with `stem`.
  Emitter(Graph& graph, Node* position, std::string stem, FreshNames& names, Analysis& analysis)
      : graph_(graph), position_(position), stem_(std::move(stem)), names_(names), analysis_(analysis) {}

  Graph& graph() const { return graph_; }
  Analysis& analysis() const { return analysis_; }
  int64_t opset() const { return graph_.opset().value_or(1); }

  /// An attribute that the op takes as an input at this opset (axes, starts, pads, min...) becomes that input,
  /// so one spelling serves all opsets.
  Node& node(const OpName& op, const Operands& inputs, const Attributes& attributes = {}, size_t output_count = 1);
  Value& operator()(const OpName& op, const Operands& inputs, const Attributes& attributes = {}) {
    return *node(op, inputs, attributes).output();
  }

  /// An initializer, or in a function a Constant node.
  Value& constant(LiteralRef literal);
  Value& constant(const Tensor& tensor) { return constant(Literal::of(tensor)); }
  Value& ints(const Ints& numbers) { return constant(Tensor::list(numbers)); }
  Value& scalar(DataType type, double number);
  /// A scalar of the element type that `example` has. If that is unknown it takes CastLike, from opset 15.
  Value& like(Value& example, double number);
  /// The value itself if it has that type already.
  Value& cast(Value& value, DataType type);

  std::string fresh_name(std::string_view suffix) { return names_(fmt::format("{}_{}", stem_, suffix)); }

 private:
  Graph& graph_;
  Node* position_;
  std::string stem_;
  FreshNames& names_;
  Analysis& analysis_;
};

}  // namespace onnxfix
