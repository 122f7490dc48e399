#pragma once

#include "diff/diff.h"
#include "diff/matching.h"
#include "io/test_data.h"

namespace onnxfix {

/// Whether one of the two is quantized or has 16-bit floats, so that an error in each layer is to be expected.
bool has_reduced_precision(const Matching& matching);

/// Runs each model on its feed, and measures every float value of the more precise one's main graph that the other has
/// in some form. They come in the order of its nodes. Throws if either fails.
std::vector<LayerError> layer_errors(const Matching& matching, const Feed& before, const Feed& after, uint64_t seed);

}  // namespace onnxfix
