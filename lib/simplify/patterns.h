#pragma once

// For rules that merge several nodes into one. A null stands for "no match", and every question accepts one.

#include "simplify/nodes.h"

namespace onnxfix {

/// The node that gives the value, if it is sound and one of these ops.
Node* made_by(const Value* value, std::initializer_list<std::string_view> ops, Rewriter& rewriter);

/// The same, if the value has just one reader, in its own graph, so that the node goes away with that reader.
Node* made_only_by(const Value* value, std::initializer_list<std::string_view> ops, Rewriter& rewriter);

/// The number in a stored tensor of one element.
std::optional<double> stored_number(const Value* value, Rewriter& rewriter);

/// The operands of an Add, a Sub, a Mul or a Div of which one is stored. Both are null if neither is, and for
/// `stored - x` and `stored / x`.
struct WithStored {
  Value* computed = nullptr;
  Value* stored = nullptr;
};
WithStored operands_with_stored(const Node* node, Rewriter& rewriter);

/// Whether the graph's opset has this standard op, and the target runs it on this type and doesn't rule it out.
bool may_emit(std::string_view op, DataType type, const Graph& graph, const Target& target);

}  // namespace onnxfix
