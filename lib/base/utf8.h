#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace onnxfix {

/// Nothing if the text is not UTF-8.
std::optional<std::u32string> from_utf8(std::string_view text);

/// Throws Invalid on a number that is no character.
std::string to_utf8(std::u32string_view characters);

}  // namespace onnxfix
