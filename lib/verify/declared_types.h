#pragma once

#include <deque>

#include "verify/run_trace.h"
#include "verify/subject.h"

namespace onnxfix {
/// Holds the types and shapes that the result declares against the values of its runs. A false one is the fault of a
/// fix, unless the original declared the same. Then it gets a note.
StageResult check_declared_types(const Subject& subject, const std::deque<RunTrace>& traces, Verification& record);

}  // namespace onnxfix
