#pragma once

#include <onnx/defs/schema.h>

#include <vector>

namespace onnxfix {

/// Ops that libonnx doesn't know. They stay out of its registry, where its checker would take them as valid.
const std::vector<onnx::OpSchema>& private_schemas();

}  // namespace onnxfix
