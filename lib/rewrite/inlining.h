#pragma once

// Copying one graph into another. With a function `F(a) => b { t = Neg(a)  b = Relu(t) }`:
//
//   y = F(x)      becomes      y_Neg = Neg(x)
//                              y = Relu(y_Neg)

#include <span>
#include <vector>

#include "rewrite/emitter.h"

namespace onnxfix {

/// Copies the nodes and initializers of a function's body, a branch or another model's graph to the emitter's place,
/// under fresh names, and returns what stands for its outputs. What it reads from outer graphs stays the same value.
/// `inputs` stand for its inputs (null, or too few, for omitted ones), and `arguments` resolve attribute references;
/// without them, references stay. The caller sees to it that the nodes mean the same at the opsets of their new place.
Operands inline_graph(const Graph& source, std::span<Value* const> inputs, const Attributes* arguments, Emitter& emit);

}  // namespace onnxfix
