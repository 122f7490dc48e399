#pragma once

#include "pipeline/job.h"
#include "report/result.h"
#include "rewrite/rule.h"

namespace onnxfix {

/// The main job for one model: read, repair, convert, verify, write. Whatever goes wrong is in the result, and
/// then nothing on disk has changed, unless the job is `partial`.
Result repair(const Job& job, Rules rules);

}  // namespace onnxfix
