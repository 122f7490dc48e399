#pragma once

// From the text of an option's value to what it means. Each throws UsageError.

#include <CLI/CLI.hpp>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "ir/type.h"
#include "trial/test_inputs.h"

namespace onnxfix {

template <class T>
T number_in(const std::string& text) {
  T value{};
  if (text.empty() || !CLI::detail::lexical_cast(text, value)) {
    throw UsageError("'{}' is not a {}number", text, std::is_integral_v<T> ? "whole " : "");
  }
  return value;
}

template <class T>
T positive(const std::string& text) {
  const T value = number_in<T>(text);
  if (!(value > 0)) throw UsageError("{} is not above 0", text);
  return value;
}

template <class T>
T choice(const std::string& text, const std::map<std::string, T>& choices) {
  if (const auto found = choices.find(text); found != choices.end()) return found->second;
  throw UsageError("'{}' is none of {}", text, quoted_list(Strings(std::from_range, choices | std::views::keys)));
}

bool is_on(const std::string& text);
double at_least_zero(const std::string& text);
/// That of a dim.
int64_t size_in(const std::string& text);
/// "batch,3,224,224"
Dims dims_in(const std::string& text);
/// "0,2,3,1"
Ints permutation_in(const std::string& text);
/// An element type of real numbers or booleans, by ONNX's name or NumPy's.
DataType number_type_in(const std::string& text);
/// Any text but the empty one.
std::string name_in(const std::string& text);
/// "0:255"
NumberRange range_in(const std::string& text);
/// "run.py --model {model}", split into words as a shell would, but with nothing expanded.
Strings command_in(const std::string& text);
/// "2G"
size_t bytes_in(const std::string& text);
Strings comma_separated_in(const std::string& text);

}  // namespace onnxfix
