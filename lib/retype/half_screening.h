#pragma once

// What the graph alone says about float16. No made-up input is sure to show these:
//
//   variance = ReduceMean(Pow(x, 2))      The squares overflow once x passes 255.
//   scores = Add(scores, mask * -1e9)     The constant would become infinite.
//   total = ReduceSum(frames)             On a dynamic axis, the sum grows with the input's length.
//   z = Div(Sub(x, 37.77), 0.05)          An input may need all its digits until it is normalized.

#include "retype/half_choice.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// A Pow, or a Mul of a value by itself, whose result is summed: the start of a norm's statistics.
bool is_summed_square(const Node& node);

/// A constant matrix that is worth storing in float16.
bool is_large_weight(const Value& value, Analysis& analysis);

/// All the nodes and weights that the graph doesn't speak against.
HalfChoice screen_for_half(Rewriter& rewriter);

}  // namespace onnxfix
