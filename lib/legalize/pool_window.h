#pragma once

#include "legalize/sketch.h"

namespace onnxfix {

/// A pool's attributes with their defaults filled in, and what `ceil_mode` comes to.
struct PoolWindow {
  /// Declines if `ceil_mode` depends on a size that isn't known.
  PoolWindow(const Type& input, const Attributes& attributes);
  PoolWindow(Sketch& s, const Value& x, const Attributes& attributes) : PoolWindow(s.analysis().type(x), attributes) {}

  /// Replaces `ceil_mode` by `pads_for_floor`.
  void round_down(Attributes& attributes) const;

  Ints kernel, strides, dilations, pads;
  /// With SAME_UPPER and SAME_LOWER, the pads depend on the input, and are left at 0 here.
  bool is_same_padded;
  /// The pads that give the same windows without `ceil_mode`.
  Ints pads_for_floor;
  /// Whether rounding up would give a window that starts in the padding.
  bool drops_one = false;
};

}  // namespace onnxfix
