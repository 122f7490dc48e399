#pragma once

#include <cstddef>

#include "ir/model.h"

namespace onnxfix {

/// Far above what real models need, and low enough that no file can keep us, or libonnx, busy for ever.
constexpr size_t max_nodes = 5'000'000;
constexpr size_t max_call_depth = 64;

/// Throws FileError if functions call each other too deeply, or expand to more than `max_nodes`.
/// A function that calls itself passes: that is a defect, which a rule names.
void require_bounded_functions(const Model& model);

}  // namespace onnxfix
