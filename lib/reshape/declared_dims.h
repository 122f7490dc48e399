#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Within a fix: puts `dim` wherever the name is declared, but for the inputs that --set-shape describes.
/// A size also goes into names such as `past + seq`. Then gives the outputs the sizes that follow.
void substitute_dim(const std::string& symbol, const Dim& dim, Rewriter& rewriter);

}  // namespace onnxfix
