#pragma once

// The one walk over an index space, under every broadcast and every strided copy.

#include <array>
#include <functional>
#include <span>

#include "ir/tensor.h"

namespace onnxfix {

/// For each axis of a dense row-major array, the distance between neighbours, in elements.
Ints strides_of(std::span<const int64_t> shape);

/// Consecutive positions of an index space: element i of the run is at `offset[k] + i * step[k]` in operand k.
struct Run {
  static constexpr size_t max_operands = 3;

  /// Of the first element, in row-major order.
  int64_t position = 0;
  int64_t count = 0;
  std::array<int64_t, max_operands> offset{};
  std::array<int64_t, max_operands> step{};
};

/// Covers `shape` with runs that are as long as the operands' strides allow, and visits them on all cores.
/// `cost` is for one element, as in `parallel_for`.
void for_each_run(const Shape& shape, std::initializer_list<std::span<const int64_t>> strides, int64_t cost,
                  const std::function<void(const Run&)>& visit);

}  // namespace onnxfix
