#pragma once

// What can become float16. It has 11 bits of precision and ends at 65,504, so parts of most models must stay in
// float32. Two things are chosen apart: the nodes that compute in float16, and the weights that are stored in it.
//
//   half_screening.h, exact_operands.h    what the graph alone shows
//   half_payoff.h                         what would save nothing
//   half_trial.h                          what runs on plausible inputs show

#include "retype/half_choice.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// It runs the model only if the job allows that.
HalfChoice choose_for_half(Rewriter& rewriter);

/// Throws UsageError if --keep-fp32 names neither an op nor a node of the model.
void check_kept_names(Rewriter& rewriter);

}  // namespace onnxfix
