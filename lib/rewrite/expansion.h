#pragma once

#include <memory>

#include "analysis/analysis.h"

namespace onnxfix {

/// What a runtime that inlines functions makes of a call, or of an op that has a function body at the node's opset:
/// a model with the node's inputs and outputs. Null for another node, and if it would be very large.
std::unique_ptr<Model> expansion(const Node& node, Analysis& analysis);

}  // namespace onnxfix
