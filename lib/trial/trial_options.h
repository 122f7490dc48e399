#pragma once

#include "trial/compare.h"
#include "trial/test_inputs.h"

namespace onnxfix {

/// What the user says about running a model, and about judging its outputs.
struct TrialOptions {
  InputOptions inputs;
  std::optional<TestData> test_data;
  /// In place of the tolerances that follow from the element types.
  std::optional<Tolerance> tolerance;

  /// With the test data's inputs given too. Those that the user gave one by one win.
  InputOptions inputs_with_test_data() const {
    InputOptions all = inputs;
    if (test_data) all.given.insert_range(test_data->inputs);
    return all;
  }
};

}  // namespace onnxfix
