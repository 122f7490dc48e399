#pragma once

// Short names for one or two nodes each.

#include "legalize/idioms.h"

namespace onnxfix {

/// These two are `x` itself if there is nothing to do.
Value& plus(Sketch& s, Value& x, Value* bias);
Value& times(Sketch& s, Value& x, double factor);

/// float32 for a narrower float, whose sums would overflow or lose too much. Anything else stays as it is.
Value& widened(Sketch& s, Value& x);
/// The way back.
Value& narrowed_like(Sketch& s, Value& x, const Value& example);

/// 0, 1... up to a scalar.
Value& count_to(Sketch& s, Value& limit);

Value& unsqueezed(Sketch& s, Value& x, const Ints& axes);
Value& transposed(Sketch& s, Value& x, const Ints& permutation);
/// Leading zeros copy the dims of `x`, and a -1 takes the rest, also if `x` is empty.
Value& reshaped(Sketch& s, Value& x, const Ints& shape);

/// Pads for all axes: the begins, then the ends.
Value& padded(Sketch& s, Value& x, const Ints& pads, double filler);

}  // namespace onnxfix
