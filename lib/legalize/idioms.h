#pragma once

// Small pieces that many lowerings are made of. They follow dynamic dims, and use none of the newer ops.

#include <limits>

#include "legalize/sketch.h"

namespace onnxfix {

/// A Slice bound that means "to the end" and survives 32 bits.
constexpr int64_t slice_end = std::numeric_limits<int32_t>::max();

/// Lets the lowering count axes from the end at any opset, by having its nodes converted from opset 11.
inline void allow_negative_axes(Sketch& s) { s.written_for = std::max<int64_t>(s.opset(), 11); }

/// first, first + 1, ..., last - 1
Ints counting(int64_t first, int64_t last);

/// The axis counted from the front. Throws Invalid if there is no such axis.
int64_t checked_axis(int64_t axis, int64_t rank);

/// The size of an axis, as an int64 scalar.
Value& length_of(Sketch& s, Value& x, int64_t axis);

/// 0, 1, ... along an axis of `x`, in a shape that broadcasts against it.
Value& positions_along(Sketch& s, Value& x, int64_t axis);

/// Indices into an axis of `x`, with the negative ones counted from its end.
Value& from_front(Sketch& s, Value& indices, Value& x, int64_t axis);

Value& slice_of(Sketch& s, Value& x, int64_t axis, int64_t start, int64_t end);
Value& reversed(Sketch& s, Value& x, int64_t axis);
Value& swap_axes(Sketch& s, Value& x, int64_t a, int64_t b, int64_t rank);
Value& concatenated(Sketch& s, const Operands& parts, int64_t axis);

/// The elements of `x`, with a dim of 0 wherever `shape` has one. For the shape [2,0,3] that is [1,0,0], and for
/// [2,5,3] it is [1,1,30].
Value& with_zeros_to_copy(Sketch& s, Value& x, Value& shape);
/// Reshape to a computed shape in which a 0 means 0. Before `allowzero`, it would copy the dim of the input.
Value& reshaped_exactly(Sketch& s, Value& x, Value& shape);
/// The same, to the shape of another value.
Value& reshaped_like(Sketch& s, Value& x, Value& example);

/// A list with an entry for each of the `axes`, laid over one with an entry for every axis.
Value& spread(Sketch& s, Value& given, const Ints& axes, Value& defaults, int64_t rank, int64_t halves = 1);

/// As an initializer if its content is known, for the operands that runtimes want constant.
Value& folded(Sketch& s, Value& value);

}  // namespace onnxfix
