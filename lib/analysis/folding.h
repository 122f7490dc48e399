#pragma once

#include <span>

#include "schema/inference.h"

namespace onnxfix {

Facts facts_of(const LiteralRef& literal);

/// Adds to the types in `outputs` what follows about their content: small constants, and shapes known in part.
/// The executor's kernels do the computing, so folding can't disagree with a run.
void fold(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
          std::span<Facts> outputs);

}  // namespace onnxfix
