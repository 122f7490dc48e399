#pragma once

// Conversions between float32 and float16 by the CPU's own instructions, eight numbers at a time.

#include <optional>

#include "ir/tensor.h"

namespace onnxfix {

/// What `cast` gives. Nothing for other types, or if the CPU lacks the instructions.
std::optional<Tensor> cast_by_half_instructions(const Tensor& tensor, DataType type);

}  // namespace onnxfix
