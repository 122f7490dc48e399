#pragma once

#include "report/diff.h"
#include "report/matching.h"
#include "verify/verify.h"

namespace onnxfix {

/// Runs both models on the same inputs, which are made up for the first unless the options give them.
NumericDiff numeric_diff(const Matching& matching, const VerifyOptions& options);

}  // namespace onnxfix
