#pragma once

// Moving elements about. All of it takes every element type, reads a misaligned weight where it lies, and
// shares the source's storage when nothing has to move.

#include <span>

#include "exec/strided.h"
#include "ir/tensor.h"

namespace onnxfix {

/// Some of a tensor's elements: the one at `index` is `offset + dot(index, strides)` from the tensor's start.
/// Whoever makes a region sees to it that it lies within the tensor.
struct Subarray {
  Shape shape;
  Ints strides;
  int64_t offset = 0;

  static Subarray whole(const Shape& shape) { return {shape, strides_of(shape)}; }
  /// Keeps `count` positions along an axis, from `start` on and `step` apart.
  Subarray& narrow(size_t axis, int64_t start, int64_t count, int64_t step = 1);
};

/// The one strided copy. Both regions have the same shape.
void copy_region(const Tensor& source, const Subarray& from, Tensor& target, const Subarray& to);
Tensor extract(const Tensor& source, const Subarray& region);

/// A shape seen as [outer, length, inner] around the axes [first, last).
struct AxisSplit {
  int64_t outer, length, inner;

  AxisSplit(const Shape& shape, size_t first, size_t last);
  AxisSplit(const Shape& shape, size_t axis) : AxisSplit(shape, axis, axis + 1) {}
};

/// Each in [0, rank), in the order given. Throws Invalid if one is out of range or repeated.
std::vector<size_t> normalize_axes(const Ints& axes, int64_t rank);

// Axes may count from the end below, and whatever doesn't fit throws Invalid.

/// Axis i of the result is axis `permutation[i]` of x.
Tensor transpose(const Tensor& x, const Ints& permutation);
Tensor broadcast_to(const Tensor& x, const Shape& shape);
/// The same in storage of its own, for a caller that goes on to write to it.
Tensor writable_copy(const Tensor& x, const Shape& shape);
/// ONNX's Where: all three broadcast.
Tensor choose(const Tensor& condition, const Tensor& if_true, const Tensor& if_false);
/// The positions [begin, end) along an axis.
Tensor slice(const Tensor& x, int64_t axis, int64_t begin, int64_t end);
/// One position along an axis, without that axis.
Tensor select(const Tensor& x, int64_t axis, int64_t index);
/// ONNX's Gather: the axis is replaced by those of the indices, which may count from the end.
Tensor take(const Tensor& x, int64_t axis, const Tensor& indices);
/// Consecutive pieces, whose lengths add up to that of the axis.
std::vector<Tensor> split(const Tensor& x, int64_t axis, const Ints& lengths);
Tensor concat(std::span<const Tensor> parts, int64_t axis);
/// Joins tensors of one shape along a new axis.
Tensor stack(std::span<const Tensor> parts, int64_t axis);
/// With a new axis of length 1, which is `axis` in the result.
Tensor unsqueeze(const Tensor& x, int64_t axis);

/// An index in [0, length), from one that may count from the end.
int64_t normalize_index(int64_t index, int64_t length);

}  // namespace onnxfix
