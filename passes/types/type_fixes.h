#pragma once

// The ways out for a node whose op doesn't take its element type.

#include "retype/operand_types.h"

namespace onnxfix {

/// Reports the group, with the fix of moving the node alone to the first of the types that it takes.
/// False if it takes none.
bool compute_in_wider_type(Node& node, const OperandGroup& group, std::span<const DataType> types, Rewriter& rewriter);

/// Reports the node, with the fix of raising the model to the first opset that allows its types. False if none does.
bool upgrade_for_types(Node& node, DataType culprit, Rewriter& rewriter);

/// Within a fix that has cast the node's operands: gives the readers its result in the type that they expect.
void cast_result_back(Node& node, DataType type, Rewriter& rewriter);

/// Whether `holds` is true of the value, or else of all the operands that it is made from by ops that `passes` lets
/// through. False if they are too many to look at.
bool holds_upstream(const Value& value, const std::function<bool(const Value&)>& holds,
                    const std::function<bool(const Node&)>& passes);

}  // namespace onnxfix
