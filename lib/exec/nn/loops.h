#pragma once

// The loops that the neural network kernels are made of.

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include "base/budget.h"
#include "base/parallel.h"
#include "base/vectorized.h"
#include "ir/tensor.h"

namespace onnxfix {

/// Calls `body(i)` for each i below `count`. The calls must be independent: they become the lanes of a vector.
template <class Body>
void for_each_lane(int64_t count, Body body) {
#pragma omp simd
  for (int64_t i = 0; i < count; ++i) body(i);
}

/// Likewise calls `body(i, i * step)`.
template <class Body>
void for_each_strided(int64_t count, int64_t step, Body body) {
  if (step == 1) return for_each_lane(count, [=](int64_t i) { body(i, i); });
  for (int64_t i = 0; i < count; ++i) body(i, i * step);
}

/// The sum of `term(i)` for each i below `count`.
template <class T, class Term>
T sum_of(int64_t count, Term term) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

/// Calls `body(i)` for each i below `count`, on all cores and within the time limit. `cost` is as in `parallel_for`.
template <class Body>
void parallel_each(int64_t count, int64_t cost, const Body& body) {
  const int64_t items_per_check = std::max<int64_t>(1, 100'000 / std::max<int64_t>(1, cost));
  parallel_for(count, cost, [&](int64_t begin, int64_t end) {
    while (begin < end) {
      check_deadline();
      for (const int64_t stop = std::min(end, begin + items_per_check); begin < stop; ++begin) body(begin);
    }
  });
}

/// The cost of m × n × k vectorized multiplications, without overflow.
inline int64_t product_cost(int64_t m, int64_t n, int64_t k) {
  return static_cast<int64_t>(
      std::min(1e15, static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) / 16));
}

/// Rounds up. The divisor is positive.
inline int64_t ceil_div(int64_t number, int64_t divisor) { return number / divisor + (number % divisor > 0 ? 1 : 0); }

/// A tensor that is being written, or used as working memory that counts against the budget. It starts out undefined.
template <class T>
class Scratch {
 public:
  explicit Scratch(Shape shape)
      : tensor_(Tensor::uninitialized(data_type_of<T>, std::move(shape))), data_(tensor_.mutable_values<T>().data()) {}
  Scratch(Shape shape, T value) : Scratch(std::move(shape)) { std::fill_n(data_, size(), value); }

  T* data() const { return data_; }
  T& operator[](int64_t index) const { return data_[index]; }
  int64_t size() const { return tensor_.size(); }
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
  T* data_;
};

}  // namespace onnxfix
