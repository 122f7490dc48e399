#pragma once

#include "ir/graph.h"

namespace onnxfix {

/// The weight of any of the convolutions. Null for a pool.
inline Value* conv_weight(const Node& node) { return node.input(node.is("QLinearConv") ? 3 : 1); }

}  // namespace onnxfix
