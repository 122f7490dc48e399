#pragma once

#include "ir/tensor.h"

namespace onnxfix {

/// What a Cast of float32 to float16 and back gives, in one quick pass.
Tensor rounded_to_half(const Tensor& tensor);

}  // namespace onnxfix
