#pragma once

#include "trial/compare.h"
#include "trial/test_inputs.h"

namespace onnxfix {

/// What the user says about running a model, and about judging its outputs.
struct TrialOptions {
  InputOptions inputs;
  /// The first set, and any after it.
  std::optional<TestData> test_data;
  std::vector<TestData> later_test_data;
  /// In place of the tolerances that follow from the element types.
  std::optional<Tolerance> tolerance;

  /// With the test data's inputs given too. Those that the user gave one by one win.
  InputOptions inputs_with_test_data() const {
    InputOptions all = inputs;
    if (test_data) all.given.insert_range(test_data->inputs);
    return all;
  }

  /// These options once for each set of test data, or just once if there is none.
  std::vector<TrialOptions> for_each_test_set() const {
    const TrialOptions first{.inputs = inputs, .test_data = test_data, .tolerance = tolerance};
    std::vector<TrialOptions> all{first};
    for (const TestData& set : later_test_data) all.emplace_back(first).test_data = set;
    return all;
  }
};

}  // namespace onnxfix
