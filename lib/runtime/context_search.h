#pragma once

// Some faults show only in nodes together, as when a runtime fuses two wrongly, or only at certain sizes. This respells
// one node after another of the shortest stretch that goes wrong (bisection.h), until that stretch works.

#include "runtime/diagnosis.h"

namespace onnxfix {

/// Empty if no stretch of the sample goes wrong.
std::vector<Culprit> culprits_in_context(const Sample& sample, Examiner& examiner);

}  // namespace onnxfix
