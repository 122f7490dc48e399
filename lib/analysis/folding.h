#pragma once

#include <span>

#include "schema/inference.h"

namespace onnxfix {

Facts facts_of(const LiteralRef& literal);

/// The elements of a scalar or short list of integers, each as far as it is known. Empty for any other value.
Dims known_elements(const Facts& facts);

/// The reverse, which does nothing for any other value. If all the elements are numbers, the value is a constant.
void set_elements(Facts& facts, Dims elements);

/// Adds to the types in `outputs` what follows about their content: small constants, and shapes known in part.
/// The executor's kernels do the computing, so folding can't disagree with a run.
void fold(const Node& node, const Attributes& attributes, std::span<const Facts* const> inputs,
          std::span<Facts> outputs);

}  // namespace onnxfix
