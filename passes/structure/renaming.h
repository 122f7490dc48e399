#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Gives a value a fresh name. If its graph's quantization and stray annotations meant this value by the old
/// name, as they do its last definition, pass `with_annotations` and they follow.
void rename_apart(Value& value, Rewriter& rewriter, bool with_annotations);

/// Calls `visit` for each value of a subgraph whose name an enclosing graph has defined by the time that it runs.
void for_each_shadowing(const Model& model, const std::function<void(Value&)>& visit);

}  // namespace onnxfix
