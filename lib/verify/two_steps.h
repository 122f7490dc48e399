#pragma once

// Once an axis is freed, the original says nothing about other sizes, and the result may no longer take the old one.
// The model as it was right after the freeing takes both, so it stands between the two:
//
//   original  --(at the old sizes)-->  freed  --(at the new sizes)-->  result
//
// Thus a later rewrite that holds for the old size alone is found like any other wrong rewrite.

#include "verify/subject.h"

namespace onnxfix {

/// `freed` is a copy of the edited model from right after the last fix that freed an axis.
Verification verify_in_two_steps(const Subject& subject, const Model& freed);

}  // namespace onnxfix
