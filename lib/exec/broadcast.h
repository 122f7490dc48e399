#pragma once

// Elementwise application of a function to one tensor, or to two under NumPy's broadcasting:
//
//   map_elements<float>(x, [](float v) { return v * v; });
//   map_elements<float, float>(a, b, std::less{});
//
// The result has the type that the function returns. `cost` is that of one call, as in `parallel_for`.

#include <type_traits>

#include "base/parallel.h"
#include "exec/strided.h"

namespace onnxfix {

/// The shape that both broadcast to. Throws Invalid if there is none.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// The strides that read an array of shape `from` as one of shape `to`. Throws Invalid if it doesn't broadcast so.
Ints broadcast_strides(const Shape& from, const Shape& to);

namespace detail {

// The loops take their pointers as restricted parameters so that they vectorize.
template <class R, class T, class Function>
void map_run(R* __restrict result, const T* x, int64_t count, Function function) {
  for (int64_t i = 0; i < count; ++i) result[i] = function(x[i]);
}

template <class R, class A, class B, class Function>
void map_run(R* __restrict result, const A* a, const B* b, Run run, Function function) {
  // Only float is common enough to repay three more copies of the loop. A broadcast's steps are 0 or 1.
  if constexpr (std::is_same_v<A, float> && std::is_same_v<B, float>) {
    if (run.step[0] == 0) return map_run(result, b, run.count, [=, x = *a](B y) { return function(x, y); });
    if (run.step[1] == 0) return map_run(result, a, run.count, [=, y = *b](A x) { return function(x, y); });
    for (int64_t i = 0; i < run.count; ++i) result[i] = function(a[i], b[i]);
  } else {
    for (int64_t i = 0; i < run.count; ++i) result[i] = function(a[i * run.step[0]], b[i * run.step[1]]);
  }
}

}  // namespace detail

template <class T, class Function>
Tensor map_elements(const Tensor& x, Function function, int64_t cost = 1) {
  using R = std::invoke_result_t<Function, const T&>;
  const T* from = x.values<T>().data();
  Tensor result = Tensor::uninitialized(data_type_of<R>, x.shape());
  R* to = result.mutable_values<R>().data();
  parallel_for(x.size(), cost,
               [&](int64_t begin, int64_t end) { detail::map_run(to + begin, from + begin, end - begin, function); });
  return result;
}

namespace detail {

/// The untyped part of a binary broadcast: makes the result, and visits its runs with its elements.
Tensor broadcast(const Tensor& a, const Tensor& b, DataType type, int64_t cost,
                 const std::function<void(void*, const Run&)>& visit);

}  // namespace detail

template <class A, class B, class Function>
Tensor map_elements(const Tensor& a, const Tensor& b, Function function, int64_t cost = 1) {
  using R = std::invoke_result_t<Function, const A&, const B&>;
  const A* left = a.values<A>().data();
  const B* right = b.values<B>().data();
  return detail::broadcast(a, b, data_type_of<R>, cost, [&](void* result, const Run& run) {
    detail::map_run(static_cast<R*>(result) + run.position, left + run.offset[0], right + run.offset[1], run, function);
  });
}

}  // namespace onnxfix
