#pragma once

// What the main job and `check` share.

#include <functional>

#include "io/model_file.h"
#include "pipeline/job.h"
#include "report/result.h"

namespace onnxfix {

/// Times `work` under the job's budget. Whatever it throws becomes the result's status and error.
Result result_of(const Job& job, const std::function<void(Result&)>& work);

ModelSummary summarize(const ModelFile& file, const Model& model);

}  // namespace onnxfix
