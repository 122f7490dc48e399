#pragma once

#include "runtime/sample.h"

namespace onnxfix {

/// The same text for nodes that a runtime is likely to treat alike: those with the same op, opset and attributes, whose
/// operands have the same types, ranks and axes of size 1, and are constant or not in the same places.
std::string form_of(const Node& node, const Sample& sample);

}  // namespace onnxfix
