#pragma once

#include "passes/types/half_precision.h"

namespace onnxfix {

/// Runs the model in float32, and beside it each chosen node on inputs that are rounded to float16. Takes out of the
/// choice the nodes that overflow, lose too much, or were never reached.
void try_in_half(Rewriter& rewriter, HalfChoice& choice);

}  // namespace onnxfix
