#pragma once

#include <expected>
#include <functional>
#include <string>

#include "rewrite/rewriter.h"

namespace onnxfix {

/// The edit that takes a node with subgraphs from one opset to another, or why there is none. It is empty if the node
/// can stay. Such a node isn't drafted like the others, since it must keep its subgraphs, which are edited too.
std::expected<std::function<void()>, std::string> control_flow_edit(Node& node, int64_t from, int64_t to,
                                                                    Rewriter& rewriter);

}  // namespace onnxfix
