#include "base/utf8.h"

#include <filesystem>

#include "base/error.h"

// `path` has the only conversions between encodings that the standard library hasn't deprecated.

namespace onnxfix {

std::optional<std::u32string> from_utf8(std::string_view text) {
  try {
    return std::filesystem::path(text).u32string();
  } catch (const std::filesystem::filesystem_error&) {
    return std::nullopt;
  }
}

std::string to_utf8(std::u32string_view characters) {
  try {
    return std::filesystem::path(characters).string();
  } catch (const std::filesystem::filesystem_error&) {
    throw Invalid("a string is not Unicode");
  }
}

}  // namespace onnxfix
