#pragma once

#include "ir/tensor.h"

namespace onnxfix {

/// Along one axis of floats or doubles.
Tensor softmax(const Tensor& x, int64_t axis);
Tensor log_softmax(const Tensor& x, int64_t axis);

}  // namespace onnxfix
