#pragma once

// Parts of a model as single lines in the style of ONNX's text form. Floats keep all their digits. Long data is cut
// short and ends in a checksum, so that lines differ when the data does.

#include <string>

#include "ir/model.h"

namespace onnxfix {

/// As it is if it is plain, and otherwise in quotes.
std::string name_text(std::string_view name);
/// "y = Gemm <alpha = 0.5> (x, w)". A subgraph is only named.
std::string node_text(const Node& node);
/// "float[2] bias = {1, 2}"
std::string weight_text(const Value& weight);
/// "float[batch,3] x"
std::string declaration_text(const Value& value, const Type& type);

/// The IR version, producer, opsets and a checksum of the metadata.
Strings header_lines(const Model& model);
/// The signature, opsets and attributes.
Strings header_lines(const Function& function);
/// "input float[2] x", "output float[2] y"
Strings interface_lines(const Graph& graph);

}  // namespace onnxfix
