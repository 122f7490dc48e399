#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Gives a value a fresh name. If its graph's quantization and stray annotations meant this value by the old
/// name, as they do its last definition, pass `with_annotations` and they follow.
void rename_apart(Value& value, Rewriter& rewriter, bool with_annotations);

/// Calls `visit` for each value of a subgraph that has the name of one in an enclosing graph. `in_scope` says
/// whether the outer one is defined before the subgraph runs. A branch may use the names of its own node's results.
void for_each_shadowing(const Model& model, const std::function<void(Value&, bool in_scope)>& visit);

}  // namespace onnxfix
