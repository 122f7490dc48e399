#pragma once

// Ordinary values show that a rewrite is right on paper. This stage runs each region alone on those that show whether
// it is right in floating point, and at its edges: hard values (trial/hard_values.h), and dynamic dims of 0 and 1.
// Where the original gives a finite value, the result must give it too.

#include "verify/isolation.h"
#include "verify/paired_run.h"

namespace onnxfix {
/// Takes one region of each form. `analysis` is that of the edited model.
StageResult stress_regions(const Subject& subject, PairedRun& paired, Isolation& isolation, Analysis& analysis);

}  // namespace onnxfix
