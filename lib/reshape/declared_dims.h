#pragma once

#include "reshape/size_planner.h"

namespace onnxfix {

/// Within a fix: puts `dim` wherever the name is declared, but for the inputs that --set-shape describes.
/// It also goes into names such as `past + seq`. Then gives the outputs the sizes that follow.
void substitute_dim(const std::string& symbol, const Dim& dim, Rewriter& rewriter);

/// Within a fix: replaces each declared size that the plan lets vary with its expression, such as `(h + 1) // 2`.
void declare_freed_dims(std::span<const FreedDim> dims, SizePlanner& plan, Rewriter& rewriter);

}  // namespace onnxfix
