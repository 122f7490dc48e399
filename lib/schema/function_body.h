#pragma once

#include <memory>
#include <span>

#include "schema/schema.h"

namespace onnxfix {

/// Whether the standard defines the op in terms of others.
bool has_function_body(const Schema& schema);

/// That definition for one node, as the only function of an otherwise empty model; its defaults are the
/// schema's. It is written for `opset` if libonnx has such a version. Null if there is none for this node.
/// `attributes` are the node's with references resolved, and `input_types` run parallel to its inputs.
std::unique_ptr<Model> function_body(const Schema& schema, int64_t opset, const Node& node,
                                     const Attributes& attributes, std::span<const Type> input_types);

}  // namespace onnxfix
