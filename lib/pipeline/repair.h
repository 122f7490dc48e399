#pragma once

#include "pipeline/job.h"
#include "report/result.h"
#include "rewrite/rule.h"

namespace onnxfix {

/// The main job for one model: read, repair, convert, verify, write. Whatever goes wrong is in the result, and
/// then nothing on disk has changed, unless the job is `partial`.
Result repair(const Job& job, Rules rules);

struct Repaired {
  Result result;
  /// Null wherever the main job would write nothing.
  std::unique_ptr<Model> model;
};

/// The same for a model in memory, which stays as it is. The job's input and output are only names for the result.
/// Jobs share no state, so several can run at once, each within its own budget.
Repaired repair(const Model& model, const Job& job, Rules rules);

}  // namespace onnxfix
