// Ops on the text of strings.

#include <re2/re2.h>

#include <locale>
#include <unordered_set>

#include "base/budget.h"
#include "base/utf8.h"
#include "exec/broadcast.h"
#include "exec/ml/scores.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

using std::string;

Outputs regex_full_match(const Call& call) {
  const RE2 pattern(call.attributes.get<string>("pattern", ""), RE2::Quiet);
  require(pattern.ok(), "its pattern is wrong: {}", pattern.error());
  return map_elements<string>(call[0], [&](const string& text) {
    check_deadline();
    return RE2::FullMatch(text, pattern);
  });
}

Outputs string_concat(const Call& call) {
  // A tensor's claim doesn't cover its text, which here can grow without bound.
  const auto lengths = [](const Tensor& x) {
    return map_elements<string>(x, [](const string& text) { return text.size(); });
  };
  const Tensor sizes = map_elements<size_t, size_t>(lengths(call[0]), lengths(call[1]), std::plus<size_t>{});
  const MemoryClaim room(std::ranges::fold_left(sizes.values<size_t>(), size_t{0}, std::plus{}));
  return map_elements<string, string>(call[0], call[1], std::plus<string>{});
}

enum class Case : uint8_t { none, lower, upper };

/// By Unicode's simple mappings, whatever locale the node names: a result must not depend on what is installed.
string in_case(const string& text, Case wanted) {
  if (wanted == Case::none) return text;
  static const std::locale unicode("C.UTF-8");
  auto characters = from_utf8(text);
  require(characters.has_value(), "a string is not UTF-8");
  for (char32_t& character : *characters) {
    const auto wide = static_cast<wchar_t>(character);
    character =
        static_cast<char32_t>(wanted == Case::lower ? std::tolower(wide, unicode) : std::toupper(wide, unicode));
  }
  return to_utf8(*characters);
}

Outputs string_normalizer(const Call& call) {
  const Tensor& x = call[0];
  require(x.rank() == 1 || (x.rank() == 2 && x.dim(0) == 1), "it takes a list, or a matrix of one row");
  const auto wanted = choice<Case>(call.attributes, "case_change_action",
                                   {{"NONE", Case::none}, {"LOWER", Case::lower}, {"UPPER", Case::upper}});
  const Case compared = call.attributes.flag("is_case_sensitive") ? Case::none : Case::lower;
  std::unordered_set<string> stop_words;
  for (const string& word : call.attributes.get<Strings>("stopwords", {})) stop_words.insert(in_case(word, compared));
  Strings kept;
  for (const string& word : x.values<string>()) {
    if (stop_words.empty() || !stop_words.contains(in_case(word, compared))) kept.push_back(in_case(word, wanted));
  }
  if (kept.empty()) kept.emplace_back();
  return Tensor::of(x.rank() == 1 ? Shape{std::ssize(kept)} : Shape{1, std::ssize(kept)}, kept);
}

/// With no delimiter, runs of whitespace separate the parts, and none is empty.
std::vector<std::string_view> split_text(std::string_view text, std::string_view delimiter, int64_t most_splits) {
  constexpr std::string_view whitespace = " \t\n\v\f\r";
  const auto skip_whitespace = [&] {
    if (delimiter.empty()) text.remove_prefix(std::min(text.size(), text.find_first_not_of(whitespace)));
  };
  if (delimiter.empty()) text = text.substr(0, text.find_last_not_of(whitespace) + 1);
  if (text.empty()) return {};
  std::vector<std::string_view> parts;
  for (skip_whitespace(); std::ssize(parts) != most_splits; skip_whitespace()) {
    const size_t end = delimiter.empty() ? text.find_first_of(whitespace) : text.find(delimiter);
    if (end == std::string_view::npos) break;
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  parts.push_back(text);
  return parts;
}

Outputs string_split(const Call& call) {
  const auto delimiter = call.attributes.get<string>("delimiter", "");
  const int64_t most_splits = call.attributes.get<int64_t>("maxsplit", -1);
  const auto parts_of = [&](const string& text) { return split_text(text, delimiter, most_splits); };
  const Tensor counts =
      map_elements<string>(call[0], [&](const string& text) { return int64_t{std::ssize(parts_of(text))}; });
  const int64_t width = counts.size() == 0 ? 0 : std::ranges::max(counts.values<int64_t>());
  Tensor parts(DataType::string, {counts.size(), width});
  for (int64_t i = 0; const string& text : call[0].values<string>()) {
    std::ranges::copy(parts_of(text), ml::mutable_row<string>(parts, i++).begin());
  }
  Shape shape = counts.shape();
  shape.push_back(width);
  return {parts.reshaped(shape), counts};
}

}  // namespace

KernelTable strings_kernels() {
  return {
      {"RegexFullMatch", 20, regex_full_match},
      {"StringConcat", 20, string_concat},
      {"StringNormalizer", 10, string_normalizer},
      {"StringSplit", 20, string_split},
  };
}

}  // namespace onnxfix
