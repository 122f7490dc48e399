#pragma once

#include <span>
#include <string>

#include "diff/diff.h"

namespace onnxfix {

/// An SVG element that shows the error of each layer in turn, on a logarithmic scale. page.css styles it.
std::string layer_chart(std::span<const LayerError> layers);

}  // namespace onnxfix
