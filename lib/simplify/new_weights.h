#pragma once

#include "rewrite/emitter.h"

namespace onnxfix {

/// Stores a tensor that was computed from the weights `sources`. If one of those is external and the tensor isn't tiny,
/// it goes to the same data file, which the driver lays out anew. A large one waits on disk until the model is written.
Value& store_weight(const Tensor& tensor, std::span<const LiteralRef> sources, Emitter& emit);

}  // namespace onnxfix
