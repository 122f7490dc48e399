#pragma once

// The numbers of a tensor, for TextPrinter.

#include <string>

#include "ir/literal.h"

namespace onnxfix {

/// A report shows a longer list by its checksum.
constexpr size_t most_brief_elements = 8;

/// "#89abcdef"
std::string checksum_text(std::string_view bytes);

/// With the fewest digits from which libonnx's parser gets the same float.
std::string exact_float(float number);

/// "1.0, 2.5", as libonnx's parser takes them: narrow floats as their bits, and 4-bit elements packed into bytes.
std::string exact_numbers(const Literal& literal);

/// "1, 2.5", or "... #89abcdef".
std::string brief_numbers(const Literal& literal);

}  // namespace onnxfix
