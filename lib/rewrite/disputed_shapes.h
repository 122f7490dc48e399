#pragma once

#include <unordered_set>

#include "analysis/analysis.h"

namespace onnxfix {

/// The values that may have another shape in onnxruntime than the standard gives them, and all that follows from them.
/// A size that is stored there would break the model in one runtime or the other.
std::unordered_set<const Value*> values_of_disputed_shape(const Model& model, Analysis& analysis);

}  // namespace onnxfix
