#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A constant target with which a Reshape of `source` gives the shape of this node's result, for every input of the
/// model. The node is a Reshape, Flatten, Squeeze or Unsqueeze, of `source` or of a value with as many elements.
/// Nothing if no constant can say it.
std::optional<Ints> constant_target(const Value& source, const Node& node, Rewriter& rewriter);

}  // namespace onnxfix
