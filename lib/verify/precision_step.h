#pragma once

// --precision is the last conversion, and the model as it was just before stands between the original and the result:
//
//   original  --(all other fixes)-->  repaired  --(float16 or float32)-->  result
//
// So the other fixes are held to the tolerance of the old types, and the conversion is checked even if the original
// can't run. Rounding to float16 changes every number a little, so only the outputs can judge it, on plausible inputs.

#include "verify/subject.h"

namespace onnxfix {

/// `verify_other_fixes` judges the first step.
Verification verify_with_precision_step(const Subject& subject, const Model& repaired,
                                        const std::function<Verification(const Subject&)>& verify_other_fixes);

}  // namespace onnxfix
