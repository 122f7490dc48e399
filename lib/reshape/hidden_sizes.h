#pragma once

// Some nodes hold the old size in a form that the planner can't read. They are first written in other ops, which
// compute the same at the old size.

#include "reshape/freed_dim.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// Reports and fixes those that the dims reach. True if the model has changed.
bool expose_sizes(std::span<const FreedDim> dims, Rewriter& rewriter);

}  // namespace onnxfix
