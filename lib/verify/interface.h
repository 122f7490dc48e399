#pragma once

#include <optional>
#include <string>

#include "ir/graph.h"

namespace onnxfix {

/// How callers would notice the difference between two main graphs, if they would: the names, order or element
/// types of the inputs that they must feed, or the names or order of the outputs.
std::optional<std::string> interface_change(const Graph& original, const Graph& result);

}  // namespace onnxfix
