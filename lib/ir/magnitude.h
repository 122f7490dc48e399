#pragma once

#include "ir/tensor.h"

namespace onnxfix {

/// The largest finite magnitude in a tensor of numbers; 0 if there is none. Reads a weight where it lies.
double largest_magnitude(const Tensor& tensor);

}  // namespace onnxfix
