#pragma once

// Shrinks a model that goes wrong in a runtime to one that is fit for a bug report: the few nodes that it takes, at
// small sizes, with none of the model's weights, names or metadata.

#include "runtime/bisection.h"

namespace onnxfix {

/// The sample must have that fault. Throws Unsupported if it doesn't show with made-up weights.
FaultyStretch reduced(const Sample& sample, const Fault& fault, Examiner& examiner);

}  // namespace onnxfix
