#pragma once

#include "diff/diff.h"
#include "diff/matching.h"
#include "trial/trial_options.h"

namespace onnxfix {

/// Runs both models on the same inputs, which are made up for the first unless the options give them.
NumericDiff numeric_diff(const Matching& matching, const TrialOptions& options);

}  // namespace onnxfix
