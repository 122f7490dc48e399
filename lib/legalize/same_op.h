#pragma once

// Drawing the node of a sketch again, with something about it changed.

#include "legalize/sketch.h"

namespace onnxfix {

Operands own_inputs(const Sketch& s);

/// The node's op on these inputs, with as many outputs as the node has.
Operands same_op_on(Sketch& s, const Operands& inputs, const Attributes& attributes);

/// The first result of the node as it is, to ask for its type. Like all that nothing reads, it is erased afterwards.
Value& own_result(Sketch& s);

/// Another reduction over the axes that the node reduces.
Value& reduced_alike(Sketch& s, const char* op, Value& x, bool keeps_dims);

}  // namespace onnxfix
