#pragma once

// Errors that are harmless in each node can grow on the way to the outputs, or be laid bare where large values cancel.
//
// So the model runs with the chosen values rounded. While an output drifts too far, more is kept in float32 and it runs
// again. Arithmetic is given up first, since that costs no bytes, and weights only if that isn't enough.

#include "retype/half_choice.h"
#include "retype/sketches.h"
#include "rewrite/rewriter.h"
#include "trial/reference_runs.h"

namespace onnxfix {

/// `sketches` has one entry for each of the runs.
void limit_drift(Rewriter& rewriter, const ReferenceRuns& reference, std::span<const Sketches> sketches,
                 HalfChoice& choice);

}  // namespace onnxfix
