#pragma once

#include <memory>

#include "ir/model.h"

namespace onnxfix {

/// A copy that can be edited without touching the original. Its nodes and values have the same ids, so
/// `copy->node(node.id())` finds a node's twin. Weights are immutable, and are shared instead of copied.
std::unique_ptr<Model> clone(const Model& model);

}  // namespace onnxfix
