#pragma once

// The two ways out for a node whose op doesn't take its element type.

#include "retype/operand_types.h"

namespace onnxfix {

/// Reports the group, with the fix of moving the node alone to the first of the types that it takes.
/// False if it takes none.
bool compute_in_wider_type(Node& node, const OperandGroup& group, std::span<const DataType> types, Rewriter& rewriter);

/// Reports the node, with the fix of raising the model to the first opset that allows its types. False if none does.
bool upgrade_for_types(Node& node, DataType culprit, Rewriter& rewriter);

}  // namespace onnxfix
