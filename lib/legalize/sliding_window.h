#pragma once

// The window of a convolution or a pool, for writing such a node in simpler ones. A tap is one cell of the window.
// With a kernel of 2, a dilation of 2 and a stride of 1, the two taps see x[:-2] and x[2:].

#include "legalize/pool_window.h"

namespace onnxfix {

/// For a sketch of Conv, MaxPool, AveragePool or LpPool. In `pads_for_floor`, it has what `auto_pad` comes to as well.
struct SlidingWindow : PoolWindow {
  /// Declines if the pads depend on a size that isn't known.
  explicit SlidingWindow(Sketch& s);

  size_t rank() const { return kernel.size(); }
  int64_t extent(size_t axis) const { return (kernel[axis] - 1) * dilations[axis] + 1; }
  bool has_pads() const;

  /// The node's attributes with its kernel, strides and pads written out, and without `auto_pad` and `ceil_mode`.
  Attributes plain_attributes(const Sketch& s) const;

  /// The node's input with its pads, which hold zeros, or for MaxPool the lowest number.
  Value& padded_input(Sketch& s) const;
  /// What one tap sees of a padded input, along one spatial axis.
  Value& tap(Sketch& s, Value& padded, size_t axis, int64_t index) const;
  /// All taps of each window, combined by Add or Max.
  Value& combine_taps(Sketch& s, const char* op, Value& padded) const;
};

/// The sizes of the kernel: for a convolution, those of its weights.
Ints kernel_of(Sketch& s);

/// Each tap takes a few nodes, so this declines a window with too many.
void limit_taps(const Sketch& s, int64_t count);

}  // namespace onnxfix
