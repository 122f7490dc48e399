#pragma once

// The calls of a model's own functions, and inlining them.

#include <map>
#include <vector>

#include "rewrite/rewriter.h"

namespace onnxfix {

using Calls = std::map<const Function*, std::vector<Node*>>;
Calls calls_by_function(const Model& model);

/// Types in a function vary by call. This reports and inlines each call that takes or gives the type, so that a later
/// sweep can retype its nodes, and says whether there was one.
bool inline_calls_with(DataType type, Rewriter& rewriter);

/// Replaces a call with the function's body. Within a fix, and only if `can_inline`.
void inline_call(Node& call, Rewriter& rewriter);
bool can_inline(const Node& call);

}  // namespace onnxfix
