#pragma once

#include "pipeline/job.h"
#include "report/result.h"
#include "rewrite/rule.h"

namespace onnxfix {

/// Lists a model's findings, none of them fixed, running and writing nothing. The fixes are made in memory all the
/// same, since defects hide behind one another. It fails on a finding that is at least as grave as `fail_on`.
Result check(const Job& job, Rules rules, Severity fail_on);

}  // namespace onnxfix
