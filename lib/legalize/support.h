#pragma once

// Whether a target can run a node.

#include <optional>
#include <string>
#include <vector>

#include "rewrite/rewriter.h"
#include "target/kernels.h"

namespace onnxfix {

/// The element types that the node gives to its op's type variables, as far as they are known.
std::vector<Binding> bindings_of(const Node& node, Analysis& analysis);
/// The same for another version of the op, whose type variables may have other names.
std::vector<Binding> bindings_of(const Node& node, const Schema* schema, Analysis& analysis);

/// "Where on bool", if the target has no way to run the node. Of a call, that names the first such node within.
std::optional<std::string> missing_kernel(const Node& node, Analysis& analysis, const Target& target);

/// Whether that is worth a finding. It isn't for what another rule reports (a wrong opset, an invalid node), or in a
/// function's body, which is judged with the types of each call.
std::optional<std::string> kernel_gap(const Node& node, Rewriter& rewriter);

}  // namespace onnxfix
