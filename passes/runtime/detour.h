#pragma once

// Exact ways around a kernel that the target lacks.

#include <map>

#include "passes/lowering/lowering.h"

namespace onnxfix {

/// Nodes that compute just what this one does, and that the target runs or has a detour for in turn.
std::optional<Lowered> find_detour(const Node& node, Analysis& analysis, const Request& request);

/// Whether all that the target lacks in the graph has a detour.
bool has_detours(const Graph& graph, const Request& request);

/// A type for some of the op's type variables.
using TypeChoice = std::map<std::string_view, DataType>;

/// The same op on other types, between Casts.
Operands with_types(Sketch& s, const TypeChoice& types);

}  // namespace onnxfix
