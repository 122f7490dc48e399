#pragma once

#include <span>

#include "io/test_data.h"
#include "retype/half_precision.h"

namespace onnxfix {

/// A run of the model in float32.
struct ReferenceRun {
  Feed inputs;
  std::vector<Datum> outputs;
};

/// Errors that are harmless in each node can grow on the way to the outputs. This runs the model with the chosen nodes'
/// values rounded. If the outputs drift too far, it takes the fewest nodes at the start or the end that helps out
/// of the choice.
void limit_drift(const Trials& trials, const Model& model, std::span<const ReferenceRun> runs, HalfChoice& choice);

}  // namespace onnxfix
