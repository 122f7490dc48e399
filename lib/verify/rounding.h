#pragma once

// Rounding to float16 changes every number a little, so only the outputs can judge it. It is the last conversion, and
// the model as it was just before stands between the original and the result:
//
//   original  --(region by region)-->  unrounded  --(by the outputs, on plausible inputs)-->  result
//
// So all other fixes are held to float32's tolerance, and the rounding is checked even if the original can't run.

#include "verify/subject.h"

namespace onnxfix {

/// `verify_unrounded` judges the first step.
Verification verify_with_rounding(const Subject& subject, const Model& unrounded,
                                  const std::function<Verification(const Subject&)>& verify_unrounded);

}  // namespace onnxfix
