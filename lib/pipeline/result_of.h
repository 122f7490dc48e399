#pragma once

// What the main job and `check` share.

#include <functional>

#include "ir/model.h"
#include "pipeline/job.h"
#include "report/result.h"

namespace onnxfix {

struct Failure {
  Status status;
  std::string message;
};

/// Within a catch block: whose fault the exception is. One that onnxfix didn't throw on purpose is its own bug.
Failure current_failure();

/// Times `work` under the job's budget. Whatever it throws becomes the result's status and error.
Result result_of(const Job& job, const std::function<void(Result&)>& work);

/// `file_size` is without external data.
ModelSummary summarize(const Model& model, size_t file_size);

}  // namespace onnxfix
