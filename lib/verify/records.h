#pragma once

// How a Verification is put together from the results of stages and steps.

#include "verify/subject.h"

namespace onnxfix {

/// Gives the reason, and names the rules that may be to blame.
void record_objection(const Subject& subject, const Objection& objection, Verification& record);

/// One record for two steps, of which the second starts from the result of the first.
Verification joined(Verification first, const Verification& second);

}  // namespace onnxfix
