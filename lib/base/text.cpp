#include "base/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/utf8.h"

namespace onnxfix {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j + 1] + 1, diagonal + (letter == b[j] ? 0 : 1)});
      diagonal = std::exchange(row[j + 1], best);
    }
  }
  return row.back();
}

/// The start and the end, with an ellipsis between them.
std::string without_middle(std::string_view text, size_t most) {
  if (text.size() <= most) return std::string(text);
  std::string_view end = text.substr(text.size() - most / 4);
  while (!end.empty() && (end.front() & 0xC0) == 0x80) end.remove_prefix(1);
  return shortened(text, most / 2).append(end);
}

/// A name may be megabytes long. Most have no spaces, so cutting long words first saves the sentence around them.
std::string abridged(std::string_view text) {
  constexpr size_t longest_word = 400;
  constexpr size_t longest_line = 4000;
  if (text.size() <= longest_word) return std::string(text);
  std::string line;
  for (const auto word : std::views::split(text, ' '))
    line += without_middle(std::string_view(word), longest_word) + ' ';
  line.pop_back();
  return without_middle(line, longest_line);
}

}  // namespace

std::string format_size(size_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, unit > 0 && amount < 10 ? 1 : 0, units[unit]);
}

std::string counted(size_t count, std::string_view noun, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", noun);
  return fmt::format("{} {}{}", fmt::group_digits(count), plural.empty() ? noun : plural, plural.empty() ? "s" : "");
}

std::string quoted_list(std::span<const std::string> names, size_t most) {
  std::string list;
  const size_t shown = std::min(names.size(), most);
  for (size_t i = 0; i < shown; ++i) list += fmt::format("{}'{}'", i > 0 ? ", " : "", names[i]);
  return shown < names.size() ? fmt::format("{} and {} more", list, names.size() - shown) : list;
}

std::string printable(std::string_view text) {
  // fmt's debug format also adds quotes and escapes quotes and backslashes, which would only be noise here.
  const std::string escaped = fmt::format("{:?}", abridged(text));
  std::string result;
  for (size_t i = 1; i + 1 < escaped.size(); ++i) {
    if (escaped[i] == '\\' && (escaped[i + 1] == '\\' || escaped[i + 1] == '"')) ++i;
    // CI runners obey "##[" and "##vso[" anywhere in a line of the log, and "::" at its start.
    const bool is_command = escaped[i] == '[' ? result.ends_with("##") || result.ends_with("##vso")
                                              : escaped[i] == ':' && escaped[i + 1] == ':' &&
                                                    result.find_first_not_of(' ') == std::string::npos;
    is_command ? result += fmt::format("\\x{:02x}", escaped[i]) : result += escaped[i];
  }
  return result;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::optional<std::string> nearest(std::string_view word, std::span<const std::string> candidates) {
  constexpr size_t longest_worth_comparing = 256;
  if (word.size() > longest_worth_comparing) return std::nullopt;
  std::optional<std::string> best;
  size_t limit = std::max<size_t>(2, word.size() / 3 + 1);
  for (const std::string& candidate : candidates) {
    if (candidate.size() >= word.size() + limit) continue;
    if (const size_t distance = edit_distance(lower_case(word), lower_case(candidate)); distance < limit) {
      best = candidate;
      limit = distance;
    }
  }
  return best;
}

std::string did_you_mean(std::string_view word, std::span<const std::string> candidates) {
  const auto candidate = nearest(word, candidates);
  return candidate ? fmt::format("; did you mean '{}'?", *candidate) : "";
}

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

bool mentions(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return text.contains(word); });
}

}  // namespace onnxfix
