#include "base/utf8.h"

#include <utf8.h>

#include "base/error.h"

namespace onnxfix {
namespace {

/// Bytes that are not UTF-8 are spelled as this character plus their value, which is U+EF80 to U+EFFF.
constexpr char32_t first_byte_character = 0xEF00;

bool is_byte_character(char32_t character) {
  return character >= first_byte_character + 0x80 && character <= first_byte_character + 0xFF;
}

void append_as_characters(std::string_view bytes, std::string& text) {
  for (const unsigned char byte : bytes) utf8::append(first_byte_character + byte, text);
}

}  // namespace

std::optional<std::u32string> from_utf8(std::string_view text) {
  return utf8::is_valid(text) ? std::optional(utf8::utf8to32(text)) : std::nullopt;
}

std::string to_utf8(std::u32string_view characters) {
  try {
    return utf8::utf32to8(characters);
  } catch (const utf8::exception&) {
    throw Invalid("a string is not Unicode");
  }
}

std::string bytes_to_unicode(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const size_t valid = std::min(utf8::find_invalid(bytes), bytes.size());
    for (const char32_t character : utf8::utf8to32(bytes.substr(0, valid))) {
      // A real character of the borrowed range is spelled byte by byte too, so that the way back is unambiguous.
      if (is_byte_character(character)) {
        append_as_characters(to_utf8({&character, 1}), text);
      } else {
        utf8::append(character, text);
      }
    }
    append_as_characters(bytes.substr(valid, 1), text);
    bytes.remove_prefix(std::min(valid + 1, bytes.size()));
  }
  return text;
}

std::string unicode_to_bytes(std::string_view text) {
  std::string bytes;
  for (const char32_t character : utf8::utf8to32(text)) {
    if (is_byte_character(character)) {
      bytes += static_cast<char>(character - first_byte_character);
    } else {
      utf8::append(character, bytes);
    }
  }
  return bytes;
}

std::string shortened(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  const auto continues_character = [](char byte) { return (byte & 0xC0) == 0x80; };
  while (most > 0 && continues_character(text[most])) --most;
  return std::string(text.substr(0, most)) + "...";
}

}  // namespace onnxfix
