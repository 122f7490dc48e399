#pragma once

// What a diff or a listing shows of a model besides its nodes and weights, a line for each item.

#include "ir/model.h"

namespace onnxfix {

/// The IR version, producer, opsets and a checksum of the metadata.
Strings header_lines(const Model& model);

/// The signature, opsets and attributes.
Strings header_lines(const Function& function);

/// "input float[2] x", "output float[2] y"
Strings interface_lines(const Graph& graph);

}  // namespace onnxfix
