#pragma once

// What the name of a dim says about its size.

#include <string_view>

#include "analysis/size.h"

namespace onnxfix {

/// Reads names, whole numbers, `+ - * //`, brackets, `min(a, b)` and `max(a, b)`. Nothing for any other text.
std::optional<Size> parse_size(std::string_view text);

/// A word for "unknown", perhaps with a number: "None", "None1", "?", "-1". Two dims with such a name may well differ.
bool is_placeholder_name(const std::string& name);

}  // namespace onnxfix
