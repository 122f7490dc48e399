#include "report/escape.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/text.h"
#include "base/utf8.h"

namespace onnxfix {
namespace {

constexpr char32_t byte_characters = 0xEF00;

/// Whether UTF-8 text starts with one of U+EF80 to U+EFFF.
bool starts_with_byte_character(std::string_view text) {
  return text.starts_with("\xEE\xBE") || text.starts_with("\xEE\xBF");
}

int leading_ones(char byte) { return std::countl_one(static_cast<unsigned char>(byte)); }

/// The standard library lets surrogates through, which JSON doesn't.
bool is_character(std::string_view bytes) {
  const auto decoded = from_utf8(bytes);
  return decoded && decoded->size() == 1 && (decoded->front() < 0xD800 || decoded->front() > 0xDFFF);
}

}  // namespace

std::string substitute(std::string_view text,
                       std::initializer_list<std::pair<std::string_view, std::string_view>> replacements) {
  std::string result;
  while (!text.empty()) {
    const auto* found =
        std::ranges::find_if(replacements, [&](const auto& one) { return text.starts_with(one.first); });
    result += found == replacements.end() ? text.substr(0, 1) : found->second;
    text.remove_prefix(found == replacements.end() ? 1 : found->first.size());
  }
  return result;
}

std::string printable_lines(std::string_view text) {
  std::string result;
  for (const auto line : std::views::split(text, '\n')) result += printable(std::string_view(line)) + "\n";
  if (!result.empty()) result.pop_back();
  return result;
}

std::string escape_markup(std::string_view text) {
  return substitute(printable_lines(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string shortened(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  while (most > 0 && leading_ones(text[most]) == 1) --most;
  return std::string(text.substr(0, most)) + "...";
}

std::string bytes_to_unicode(std::string_view bytes) {
  std::string text;
  while (!bytes.empty()) {
    const int length = leading_ones(bytes[0]);
    const std::string_view character = bytes.substr(0, std::max(length, 1));
    // A real character of the borrowed range is spelled byte by byte too, so that the way back is unambiguous.
    const bool stays = length == 0 || (std::ssize(character) == length && !starts_with_byte_character(character) &&
                                       is_character(character));
    text += stays ? std::string(character)
                  : to_utf8(std::u32string(1, byte_characters + static_cast<unsigned char>(bytes[0])));
    bytes.remove_prefix(stays ? character.size() : 1);
  }
  return text;
}

std::string unicode_to_bytes(std::string_view text) {
  std::string bytes;
  while (!text.empty()) {
    const bool is_byte = starts_with_byte_character(text);
    bytes += is_byte ? static_cast<char>(from_utf8(text.substr(0, 3))->front() - byte_characters) : text[0];
    text.remove_prefix(is_byte ? 3 : 1);
  }
  return bytes;
}

}  // namespace onnxfix
