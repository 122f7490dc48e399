#pragma once

// The elementwise functions on which networks spend their time, vectorized. For float and double tensors.

#include "ir/tensor.h"

namespace onnxfix::vector_math {

Tensor sqrt(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erf(const Tensor& x);
Tensor sigmoid(const Tensor& x);
Tensor gelu(const Tensor& x);
/// Gelu's approximation by tanh.
Tensor tanh_gelu(const Tensor& x);

}  // namespace onnxfix::vector_math
