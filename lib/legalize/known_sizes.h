#pragma once

// Pieces that put constants where others would compute with shapes, which small runtimes are bad at. They decline
// if they don't know the sizes that they need.

#include "legalize/shorthand.h"

namespace onnxfix {

/// As an initializer if it depends on no input. Unlike `folded`, this is for weights of any size.
Value& precomputed(Sketch& s, Value& value);
bool is_finite_constant(Sketch& s, const Value& x);

/// The size of each axis, with -1 for one that isn't known.
Ints sizes_of(Sketch& s, const Value& x);
/// Declines unless every size is known, and none is 0.
Shape full_shape_of(Sketch& s, const Value& x);

/// One of the sizes may be -1. It is `x` itself if that has the shape already, and a weight stays a weight.
Value& in_shape(Sketch& s, Value& x, const Ints& sizes);
/// By a Reshape if the sizes are known, since importers lose track of ranks at an Unsqueeze.
Value& with_new_axis(Sketch& s, Value& x, int64_t axis);
/// A list in the shape [1, channels, 1...] of this rank.
Value& per_channel(Sketch& s, Value& list, int64_t rank);
/// Broadcast to a shape. It is `x` itself if that has the shape already, and a weight stays a weight.
Value& expanded_to(Sketch& s, Value& x, const Shape& shape);

/// The elements at these positions along an axis. It is `x` itself if they are all of them in their order.
Value& taken_at(Sketch& s, Value& x, int64_t axis, const Ints& positions);

}  // namespace onnxfix
