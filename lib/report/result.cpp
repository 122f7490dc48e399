#include "report/result.h"

#include <algorithm>
#include <array>

namespace onnxfix {

std::string_view format_as(Status status) {
  constexpr std::array names{"clean", "repaired", "failed", "error"};
  return names.at(static_cast<size_t>(status));
}

int exit_code(Status status) { return status == Status::error ? 2 : status == Status::failed ? 1 : 0; }

int exit_code(std::span<const Result> results) {
  return results.empty() ? 0 : exit_code(std::ranges::max_element(results, {}, &Result::status)->status);
}

}  // namespace onnxfix
