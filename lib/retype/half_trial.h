#pragma once

// Whether a node can compute in float16 depends on the numbers that reach it, so the model is run in float32 and
// watched (trial/reference_runs.h). A node is taken out of the choice if
//
//   - no run reaches it,
//   - its values come near the limits of float16, as an Exp of 11 does, or
//   - its rounding errors grow on the way to the outputs (half_drift.h).

#include "retype/half_choice.h"
#include "rewrite/rewriter.h"
#include "trial/trials.h"

namespace onnxfix {

void try_in_half(const Trials& trials, Rewriter& rewriter, HalfChoice& choice);

}  // namespace onnxfix
