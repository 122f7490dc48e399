#pragma once

#include "io/model_file.h"
#include "rewrite/rule.h"
#include "verify/verify.h"

namespace onnxfix {

/// Repair by evidence: the request, with the smallest set of unsafe fixes added that makes the model give the
/// test data's outputs. The request itself if it needs none, or if a bounded search finds no such set.
Request fit_to_test_data(const ModelFile& file, Rules rules, const Request& request, const VerifyOptions& options);

}  // namespace onnxfix
