#pragma once

// Keeps text from a model text, in each language that a report is written in.

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

namespace onnxfix {

/// Replaces each occurrence of a first string by its second, in one pass.
std::string substitute(std::string_view text,
                       std::initializer_list<std::pair<std::string_view, std::string_view>> replacements);

/// `printable`, but line breaks stay.
std::string printable_lines(std::string_view text);

/// For the content or an attribute of an XML or HTML element.
std::string escape_markup(std::string_view text);

/// At most `most` bytes and an ellipsis, cut between characters.
std::string shortened(std::string_view text, size_t most);

/// Any bytes as valid UTF-8, and back. A byte that is not UTF-8 becomes the private-use character U+EF00 + byte.
std::string bytes_to_unicode(std::string_view bytes);
std::string unicode_to_bytes(std::string_view text);

}  // namespace onnxfix
