#pragma once

#include "exec/nn/matrix_product.h"

namespace onnxfix {

/// Adds the product to c, on one core and without oneDNN. T is float, double, uint32_t or uint64_t.
template <class T>
void add_plain_product(const Product<T>& product);

}  // namespace onnxfix
