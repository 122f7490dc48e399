#pragma once

// The one matrix product, behind MatMul, Gemm, Einsum, the convolutions, attention and the recurrent ops.

#include <cstdint>
#include <type_traits>

#include "ir/tensor.h"

namespace onnxfix {

/// An 8-bit integer less its zero point, so within ±255.
using Centered = int16_t;

/// What products of T add up in.
template <class T>
using Sum = std::conditional_t<std::is_same_v<T, Centered>, int32_t, T>;

/// A row-major matrix, or the transpose of one, whose elements lie elsewhere. Floats may be misaligned.
template <class T>
struct MatrixView {
  const T* data;
  /// From one stored row to the next.
  int64_t stride;
  bool transposed = false;

  /// The part that starts at that element.
  MatrixView from(int64_t row, int64_t column) const {
    return {data + (transposed ? column * stride + row : row * stride + column), stride, transposed};
  }
};

/// The elements for a MatrixView: floats stay where they lie, even in a file.
template <class T>
const T* matrix_data(const Tensor& tensor) {
  if (std::is_same_v<T, float> && tensor.type() == DataType::float32) {
    return reinterpret_cast<const T*>(tensor.bytes().data());
  }
  return tensor.values<T>().data();
}

/// c[m,n] = a[m,k] × b[k,n]
template <class T>
struct Product {
  int64_t m, n, k;
  MatrixView<T> a, b;
  Sum<T>* c;
  int64_t c_stride;
  /// Adds to what c holds.
  bool accumulate;
  /// The `product_cost` of the product that this is a part of.
  int64_t whole_cost;
};

/// Uses all cores, and gives the same bits on any number of them. T is float, double or Centered.
template <class T>
void gemm(const Product<T>& product);

/// Has oneDNN generate its code now. It takes some 20 ms, which the first large product would otherwise wait for.
void prepare_large_products();

/// Which operands of `matmul` have their last two axes swapped.
struct Transposed {
  bool a = false;
  bool b = false;
};

/// NumPy's matmul. Narrow floats give float32, and Centered operands give int32. A large operand is read, and
/// widened, a part at a time.
Tensor matmul(const Tensor& a, const Tensor& b, Transposed transposed = {});

}  // namespace onnxfix
