#pragma once

#include <cstddef>

#include "ir/model.h"

namespace onnxfix {

/// Far above what real models need, and low enough that no file can keep us, or libonnx, busy for ever.
constexpr size_t max_nodes = 5'000'000;
constexpr size_t max_call_depth = 64;
constexpr size_t max_shape_entries = 1024;

/// Throws FileError if a binary ModelProto has more than `max_nodes` in all its graphs. It builds none of them.
void require_bounded_nodes(std::string_view model);

/// Throws FileError past `max_shape_entries`.
void require_bounded_rank(size_t rank);

/// Throws FileError if functions call each other too deeply, or expand to more than `max_nodes`.
/// A function that calls itself passes: that is a defect, which a rule names.
void require_bounded_functions(const Model& model);

}  // namespace onnxfix
