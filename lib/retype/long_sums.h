#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Whether the node adds up as many terms as a dynamic axis is long, so that no trial run bounds its results.
bool sums_dynamic_axis(const Node& node, Rewriter& rewriter);

}  // namespace onnxfix
