#pragma once

#include "rewrite/driver.h"
#include "trial/trial_options.h"

namespace onnxfix {

/// Repair by evidence: the setup's selection, with the smallest set of unsafe fixes added that makes the model give the
/// test data's outputs. The selection itself if it needs none, or if a bounded search finds no such set.
/// Each try edits a clone.
Selection fit_to_test_data(const Model& model, const RuleSetup& setup, const TrialOptions& options);

}  // namespace onnxfix
