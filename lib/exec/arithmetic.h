#pragma once

// Elementwise arithmetic with broadcasting, on two tensors of one type: float, double or an integer.

#include "exec/broadcast.h"
#include "ir/dispatch.h"

namespace onnxfix {

Tensor add(const Tensor& a, const Tensor& b);
Tensor subtract(const Tensor& a, const Tensor& b);
Tensor multiply(const Tensor& a, const Tensor& b);
Tensor divide(const Tensor& a, const Tensor& b);
Tensor minimum(const Tensor& a, const Tensor& b);
Tensor maximum(const Tensor& a, const Tensor& b);

/// A number as a scalar of x's type: `multiply(x, scalar_like(x, 0.5))`.
Tensor scalar_like(const Tensor& x, double number);

/// Operands are never promoted: throws Invalid if the element types differ.
void require_same_type(const Tensor& a, const Tensor& b);

/// `map_elements` with a generic function, for whichever of the types both operands have.
template <class Types, class Function>
Tensor map_pairs(Types types, const Tensor& a, const Tensor& b, Function function, int64_t cost = 1) {
  require_same_type(a, b);
  return dispatch(types, a.type(), [&]<class T> { return map_elements<T, T>(a, b, function, cost); });
}

}  // namespace onnxfix
