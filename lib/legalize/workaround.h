#pragma once

// Exact ways around a kernel that the target lacks. The cheapest is the same op in a wider type:
//
//   y = Where(c, a, b) on bool      becomes      y = Cast<to = bool>(Where(c, Cast<to = uint8>(a), Cast<to =
//   uint8>(b)))
//
// Others move int8 operands to uint8, or use the op's lowering or a spelling. Each is drafted first, and counts only if
// the target runs all its nodes, or has a workaround for them in turn.

#include <map>

#include "legalize/lowering.h"

namespace onnxfix {

/// Nodes that compute just what this one does, and that the target runs or has a workaround for in turn.
std::optional<Lowered> find_workaround(const Node& node, Analysis& analysis, const Conversions& conversions);

/// Whether all that the target lacks in the graph has a workaround.
bool has_workarounds(const Graph& graph, const Conversions& conversions);

/// A type for some of the op's type variables.
using TypeChoice = std::map<std::string_view, DataType>;

/// Those of the node's type variables that can take this type without a change in the results.
TypeChoice variables_that_widen(const Node& node, Analysis& analysis, DataType wide);

/// The same op on other types, between Casts.
Operands with_types(Sketch& s, const TypeChoice& types);

}  // namespace onnxfix
