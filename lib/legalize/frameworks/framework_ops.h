#pragma once

// Lowerings of the ops that exporters copy from their framework when they know no ONNX for them.

#include "legalize/lowering.h"

namespace onnxfix {

/// PyTorch's name for the op, if the node is an ATen op in any of its layouts.
std::optional<std::string> aten_name(const Node& node);

/// Each is empty for an op that isn't in its table.
Drawing aten_lowering(std::string_view name);
Drawing tensorflow_lowering(std::string_view name);

}  // namespace onnxfix
