#pragma once

#include "exec/nn/window.h"

namespace onnxfix {

/// The window of a Conv node. Throws Invalid unless the data, the weights and the attributes fit together.
Window convolution_window(const Tensor& x, const Tensor& weights, const Attributes& attributes);

/// Conv of floats or doubles, or of Centered operands into int32. The bias may be null.
Tensor convolve(const Tensor& x, const Tensor& weights, const Tensor* bias, const Attributes& attributes);

/// ConvTranspose of floats or doubles.
Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const Tensor* bias, const Attributes& attributes);

/// Adds each row of `columns`, one for each tap, to the elements of `plane` that the tap lies on.
template <class T>
void fold(const TapRuns& runs, int64_t step, const T* columns, int64_t stride, T* plane);

}  // namespace onnxfix
