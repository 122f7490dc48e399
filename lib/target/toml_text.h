#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "base/error.h"

namespace onnxfix {

/// For target files and onnxfix.toml. Throws UsageError, with the line at fault.
inline toml::table parse_toml(std::string_view text, const std::string& name) {
  // toml++ recurses for each dot in a key, and sets no limit.
  constexpr std::ptrdiff_t most_dots = 20'000;
  if (std::ranges::count(text, '.') > most_dots) throw UsageError("{}: it has more than {} dots", name, most_dots);
  try {
    return toml::parse(text, name);
  } catch (const toml::parse_error& error) {
    throw UsageError("{}:{}: this is not TOML in UTF-8: {}", name, error.source().begin.line, error.description());
  }
}

}  // namespace onnxfix
