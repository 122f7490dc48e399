#pragma once

#include <optional>
#include <string>

#include "analysis/analysis.h"

namespace onnxfix {

/// The oldest version of onnxruntime, from 1.11 on, that has the model's IR version, opsets and kernels: "1.14".
/// Nothing if none has. Ops of custom domains don't count.
std::optional<std::string> oldest_onnxruntime(const Model& model, Analysis& analysis);

}  // namespace onnxfix
