#pragma once

#include <optional>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// A summary that fits a screen. It holds no path and no time, so equal models give equal text.
std::string inspection(const Model& model, const std::optional<std::string>& oldest_onnxruntime);

/// Every input, output, weight and node, a line each.
std::string listing(const Model& model);

}  // namespace onnxfix
