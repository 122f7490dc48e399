#pragma once

#include "ir/tensor.h"

namespace onnxfix::ml {

/// For each element of x, its last position among the keys, or the number of keys if it is none of them.
/// Both are strings, or both are numbers. NaN matches NaN.
Tensor positions_among(const Tensor& keys, const Tensor& x);

/// For each element of x, the value that lies beside its key, or else the fallback.
Tensor look_up(const Tensor& x, const Tensor& keys, const Tensor& values, const Tensor& fallback);

}  // namespace onnxfix::ml
