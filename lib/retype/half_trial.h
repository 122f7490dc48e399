#pragma once

// Whether a node can compute in float16 depends on the numbers that reach it, so the model is run in float32 and
// watched. A node is taken out of the choice if
//
//   - no run reaches it,
//   - its values come near the limits of float16, as an Exp of 11 does (half_ranges.h),
//   - rounding its inputs changes its results too much, as in 1000.3 - 1000.1 (half_rounding_trial.h), or
//   - errors that are harmless in each node add up on the way to the outputs (half_drift.h).

#include "retype/half_precision.h"

namespace onnxfix {

void try_in_half(const Trials& trials, Rewriter& rewriter, HalfChoice& choice);

}  // namespace onnxfix
