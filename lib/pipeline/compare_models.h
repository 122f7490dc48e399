#pragma once

#include "pipeline/job.h"
#include "report/result.h"

namespace onnxfix {

/// Compares the job's input with another model: their graphs and, if those differ and the job verifies, their outputs.
/// With `only_outputs_count`, two graphs that differ pass if their outputs agree.
Result compare_models(const Job& job, const std::string& other, bool only_outputs_count = false);

}  // namespace onnxfix
