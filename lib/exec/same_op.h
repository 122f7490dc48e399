#pragma once

#include "ir/model.h"

namespace onnxfix {

/// Whether two nodes, of any models, compute the same from the same inputs, provided that their subgraphs and the
/// bodies of the functions that they call do. Softmax at opset 11 and at 13 don't; Relu at 6 and at 14 do.
bool same_op(const Node& a, const Node& b);

/// In any order, and whatever kind the file declares. Any two graphs count as the same.
bool same_attributes(const Attributes& a, const Attributes& b);

}  // namespace onnxfix
