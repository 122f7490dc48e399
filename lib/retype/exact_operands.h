#pragma once

// Some ops need every digit of an operand, however well its size suits float16:
//
//   Sin(t * frequency)            Near 1000, float16 has steps of 0.5.
//   Cast<to = int64>(id - 1)      Above 2048, it skips whole numbers.
//   Less(latitude, 37.77)         A threshold, or a tree's split, may lie between two of its numbers.

#include "analysis/analysis.h"
#include "retype/half_choice.h"

namespace onnxfix {

/// Keeps whatever feeds such an operand in float32. Most weights on the way may still be stored in float16.
void keep_exact_operands(Graph& graph, Analysis& analysis, HalfChoice& choice);

}  // namespace onnxfix
