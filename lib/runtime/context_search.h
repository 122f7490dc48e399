#pragma once

// Some faults show only in nodes together, as when a runtime fuses two wrongly, or only at certain sizes. Bisection
// finds the first node up to which the model goes wrong, and then the shortest stretch before it that still does:
//
//   a b c d e f g h      fails
//   a b c d e            is the shortest start that fails
//         d e            is the shortest stretch that fails, so d or e is respelled

#include "runtime/diagnosis.h"

namespace onnxfix {

/// The sample must go wrong as a whole. Empty if no stretch does, which points to its inputs, outputs or header.
std::vector<Culprit> culprits_in_context(const Sample& sample, Examiner& examiner);

}  // namespace onnxfix
