#pragma once

// A model that fails on made-up inputs may only want other ones: a larger image, ids of its own vocabulary. This tells
// those from a model that no input will get through.

#include "analysis/analysis.h"
#include "exec/executor.h"
#include "verify/lineage.h"

namespace onnxfix {
/// `failures` has one entry for each set of inputs that was tried, and none of those ran. `analysis` is that of the
/// edited model. In doubt the answer is no.
bool is_incurable(std::span<const NodeFailure> failures, const Lineage& lineage, Analysis& analysis);

}  // namespace onnxfix
