#pragma once

// Shows that the result computes what the original does. It trusts neither the rules nor the writer, and goes through
// these stages until one finds a difference:
//
//   1. The inputs and outputs are as before, but for what the fixes declared (interface.h).
//   2. The two graphs are compared, and what differs forms regions (regions.h).
//   3. The result runs whole, and each region is compared on the way (paired_run.h, whole_runs.h).
//   4. A region that no run got to runs alone (isolation.h).
//   5. An axis that was freed is tried at another size (freed_axes.h).
//
// A change of precision is verified in a step of its own (precision_step.h). See docs/verification.md.

#include "verify/subject.h"

namespace onnxfix {

Verification verify(const Subject& subject);

}  // namespace onnxfix
