#pragma once

#include <optional>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// The first complaint of libonnx's full checker, which sees the model without its large weights.
std::optional<std::string> checker_complaint(const Model& model);

}  // namespace onnxfix
