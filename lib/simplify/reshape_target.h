#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A constant target with which a Reshape of `source` gives the shape of this node's result, for every input of the
/// model. The node only changes the shape of `source`, or of a value with as many elements.
/// Nothing if no constant can say it.
std::optional<Ints> constant_target(const Value& source, const Node& node, Rewriter& rewriter);

/// The same for any value with as many elements, so without a 0.
std::optional<Ints> numeric_target(const Node& node, Rewriter& rewriter);

}  // namespace onnxfix
