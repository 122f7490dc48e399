#pragma once

// Which version of its op a node is written for.

#include <optional>
#include <string>

#include "schema/schema.h"

namespace onnxfix {

/// Whether a model may use this version: it is the standard's, and not deprecated. False for null.
bool is_in_force(const Schema* schema);

/// Why the version doesn't know one of the words in the attributes, such as Pad's mode "wrap" before opset 19.
std::optional<std::string> word_misfit(const Schema& schema, const Attributes& attributes);

/// Why the node doesn't have this version's form, by its inputs, outputs, attributes and words.
std::optional<std::string> form_misfit(const Schema& schema, const Node& node);

/// `opset` if the node has the form that its op has there, or has none that the op ever had. Otherwise the nearest
/// opset with a form that fits, an older one first.
int64_t written_opset(const Node& node, int64_t opset);

}  // namespace onnxfix
