#pragma once

#include <functional>

namespace onnxfix {

/// Runs libonnx's inference, which divides by whatever a model says. A division by zero throws Invalid instead of
/// ending the process. What the abandoned frames held is leaked.
void trapping_division(const std::function<void()>& infer);

}  // namespace onnxfix
