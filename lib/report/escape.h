#pragma once

// Keeps text from a model text, in each language that a report is written in.

#include <string>
#include <string_view>

namespace onnxfix {

/// `printable`, but line breaks stay.
std::string printable_lines(std::string_view text);

/// For the content or an attribute of an XML or HTML element.
std::string escape_markup(std::string_view text);

}  // namespace onnxfix
