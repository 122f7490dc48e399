#pragma once

// A worker's reply is a list of fields, none of which holds a zero byte.

#include <fmt/ranges.h>

#include <ranges>
#include <string>

#include "ir/tensor.h"

namespace onnxfix {

inline std::string join_fields(const Strings& fields) {
  return fmt::to_string(fmt::join(fields, std::string_view("\0", 1)));
}

inline Strings split_fields(const std::string& reply) {
  return std::views::split(reply, '\0') | std::ranges::to<Strings>();
}

}  // namespace onnxfix
