#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onnxfix {

/// Nothing if the text is not UTF-8.
std::optional<std::u32string> from_utf8(std::string_view text);

/// Throws Invalid on a number that is no character.
std::string to_utf8(std::u32string_view characters);

/// At most `most` bytes and an ellipsis, cut between characters.
std::string shortened(std::string_view text, size_t most);

/// Any bytes as valid UTF-8, and back. A byte that is not UTF-8 becomes the private-use character U+EF00 + byte.
std::string bytes_to_unicode(std::string_view bytes);
std::string unicode_to_bytes(std::string_view text);

}  // namespace onnxfix
