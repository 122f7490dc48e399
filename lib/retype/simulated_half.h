#pragma once

#include "retype/half_choice.h"
#include "retype/sketches.h"
#include "trial/reference_run.h"

namespace onnxfix {

/// A rounded run, beside the exact one.
struct Drift {
  Deviation deviation;
  Sketches rounded;
  const Sketches* exact = nullptr;

  double error(const Value* value) const { return rounded.error(value, *exact); }
};

/// Runs the float32 model as if the choice had been applied, and returns the run that is farthest from its reference.
/// `sketches` has one entry for each of the runs.
Drift simulate_half(const Model& model, const HalfChoice& choice, std::span<const ReferenceRun> runs,
                    std::span<const Sketches> sketches);

}  // namespace onnxfix
