#include "analysis/dim_names.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {
namespace {

/// Recursive descent, with one method for each level of precedence. Each throws Error on text that doesn't fit.
class SizeParser {
 public:
  explicit SizeParser(std::string_view text) : rest_(text) {}

  Size whole_text() {
    Size size = sum();
    skip_spaces();
    require(rest_.empty(), "text follows the size");
    return size;
  }

 private:
  Size sum() {
    Size size = product();
    while (true) {
      if (take("+")) {
        size = size + product();
      } else if (take("-")) {
        size = size - product();
      } else {
        return size;
      }
    }
  }

  Size product() {
    Size size = operand();
    while (true) {
      if (take("*")) {
        size = size * operand();
      } else if (take("//")) {
        size = floor_div(size, operand());
      } else {
        return size;
      }
    }
  }

  Size operand() {
    if (take("-")) return -operand();
    if (take("(")) return sum_before(")");
    const std::string word = take_word();
    if (take("(")) return call(lower_case(word));
    int64_t number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (end == word.data()) return Size::variable(word);
    require(error == std::errc{} && end == word.data() + word.size(), "'{}' is no whole number", word);
    return number;
  }

  Size call(const std::string& function) {
    require(function == "min" || function == "max", "there is no function '{}'", function);
    const Size first = sum_before(",");
    const Size second = sum_before(")");
    return function == "min" ? smaller_of(first, second) : larger_of(first, second);
  }

  Size sum_before(std::string_view token) {
    Size size = sum();
    require(take(token), "'{}' is missing", token);
    return size;
  }

  /// Exporters make dim names of value names, which have dots and colons.
  std::string take_word() {
    const auto belongs = [](unsigned char letter) {
      return std::isalnum(letter) || std::string_view("_.:").contains(letter);
    };
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
    require(!word.empty(), "a name or a number is missing");
    rest_.remove_prefix(word.size());
    return word;
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  std::string_view rest_;
};

}  // namespace

std::optional<Size> parse_size(std::string_view text) {
  // This also bounds how deep the parser recurses.
  constexpr size_t longest = 400;
  if (text.size() > longest) return std::nullopt;
  try {
    return SizeParser(text).whole_text();
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool is_placeholder_name(const std::string& name) {
  constexpr auto words =
      std::to_array<std::string_view>({"none", "null", "unk", "unknown", "any", "dynamic", "?", "*", "-"});
  return std::ranges::contains(words, lower_case(name.substr(0, name.find_last_not_of("0123456789") + 1)));
}

}  // namespace onnxfix
