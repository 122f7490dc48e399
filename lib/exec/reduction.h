#pragma once

// The one reduction. These take float, double and the integers, and the last two take bool as well.
// Axes may count from the end, and with no axes nothing is reduced.

#include "ir/tensor.h"

namespace onnxfix {

Tensor reduce_sum(const Tensor& x, const Ints& axes, bool keep_dims = true);
Tensor reduce_mean(const Tensor& x, const Ints& axes, bool keep_dims = true);
Tensor reduce_product(const Tensor& x, const Ints& axes, bool keep_dims = true);
Tensor reduce_min(const Tensor& x, const Ints& axes, bool keep_dims = true);
Tensor reduce_max(const Tensor& x, const Ints& axes, bool keep_dims = true);

/// The axes [first, last).
Ints axis_range(int64_t first, int64_t last);

}  // namespace onnxfix
