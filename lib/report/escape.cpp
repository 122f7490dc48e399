#include "report/escape.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace onnxfix {

std::string printable_lines(std::string_view text) {
  std::string result;
  for (const auto line : std::views::split(text, '\n')) result += printable(std::string_view(line)) + "\n";
  if (!result.empty()) result.pop_back();
  return result;
}

std::string escape_markup(std::string_view text) {
  return substitute(printable_lines(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

}  // namespace onnxfix
