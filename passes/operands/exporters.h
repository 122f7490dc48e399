#pragma once

#include "ir/model.h"

namespace onnxfix {

/// MXNet leaves the producer blank, but always gives the graph this name.
inline bool is_from_mxnet(const Model& model) { return model.graph().name == "mxnet_converted_model"; }

}  // namespace onnxfix
