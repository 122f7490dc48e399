#pragma once

// The standard defines many ops by a function body, which serves as the lowering of each that has none of its own.

#include "legalize/sketch.h"

namespace onnxfix {
/// Whether the op has a body, and a kernel to check it against. Without a kernel of its own, the executor would run
/// the same body, and verification would show nothing.
bool has_standard_body(const OpName& op);

/// Draws the body of the sketch's op on these inputs.
Operands standard_body(Sketch& s, const std::vector<Value*>& inputs);

}  // namespace onnxfix
