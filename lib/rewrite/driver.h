#pragma once

#include <vector>

#include "analysis/analysis.h"
#include "rewrite/rule.h"

namespace onnxfix {

/// Applies the rules until none has anything left to fix. Returns the fixes in the order in which they were
/// made, among the findings that remain open. `analysis` is up to date afterwards.
/// Throws UsageError if the request names an unknown rule, and LimitExceeded if rules keep undoing each other.
std::vector<Finding> apply_rules(Model& model, Rules rules, const Request& request, Analysis& analysis);

/// Throws UsageError, with the nearest name.
const Rule& find_rule(Rules rules, std::string_view name);

}  // namespace onnxfix
