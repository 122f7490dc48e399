#include "option_values.h"

#include <cmath>

namespace onnxfix {

bool is_on(const std::string& text) {
  bool on = false;
  if (!CLI::detail::lexical_cast(text, on)) throw UsageError("'{}' is neither true nor false", text);
  return on;
}

double at_least_zero(const std::string& text) {
  const auto value = number_in<double>(text);
  if (!(value >= 0)) throw UsageError("{} is below 0", text);
  return value;
}

int64_t size_in(const std::string& text) {
  int64_t size = 0;
  if (!CLI::detail::lexical_cast(text, size) || size < 0) throw UsageError("'{}' is not the size of a dim", text);
  return size;
}

Dims dims_in(const std::string& text) {
  Dims result;
  for (const std::string& word : text.empty() ? Strings{} : CLI::detail::split(text, ',')) {
    const bool is_number = word.find_first_not_of("-0123456789") == std::string::npos;
    result.push_back(is_number ? Dim(size_in(word)) : Dim::named(word));
  }
  return result;
}

Ints permutation_in(const std::string& text) {
  Ints axes;
  for (const std::string& word : CLI::detail::split(text, ',')) axes.push_back(number_in<int64_t>(word));
  if (!std::ranges::is_permutation(axes, std::views::iota(int64_t{0}, std::ssize(axes)))) {
    throw UsageError("'{}' doesn't have each axis from 0 to {} once", text, axes.size() - 1);
  }
  return axes;
}

DataType number_type_in(const std::string& text) {
  using enum DataType;
  std::map<std::string, DataType> types{
      {"float32", float32}, {"float64", float64}, {"fp32", float32}, {"fp16", float16}};
  for (const DataType type :
       {float32, float64, float16, bfloat16, int8, int16, int32, int64, uint8, uint16, uint32, uint64, boolean}) {
    types.emplace(format_as(type), type);
  }
  if (const auto found = types.find(lower_case(text)); found != types.end()) return found->second;
  const Strings names(std::from_range, types | std::views::keys);
  throw UsageError("'{}' is none of {}", text, quoted_list(names, names.size()));
}

std::string name_in(const std::string& text) {
  if (text.empty()) throw UsageError("a name can't be empty");
  return text;
}

NumberRange range_in(const std::string& text) {
  const Strings ends = CLI::detail::split(text, ':');
  if (ends.size() != 2) throw UsageError("'{}' is not a range such as 0:255", text);
  const NumberRange range{number_in<double>(ends[0]), number_in<double>(ends[1])};
  if (!std::isfinite(range.high - range.low) || range.low > range.high) {
    throw UsageError("'{}' doesn't go from one finite number up to another", text);
  }
  return range;
}

Strings command_in(const std::string& text) {
  Strings words = CLI::detail::split_up(text);
  CLI::detail::remove_quotes(words);
  if (!text.contains("{model}")) throw UsageError("the command must have {{model}} among its arguments");
  return words;
}

size_t bytes_in(const std::string& text) {
  std::string bytes = text;
  try {
    CLI::AsSizeValue(false)(bytes);  // It rewrites the text as a number of bytes.
  } catch (const CLI::ValidationError&) {
    throw UsageError("'{}' is not a size such as 500M or 2G", text);
  }
  return number_in<size_t>(bytes);
}

Strings comma_separated_in(const std::string& text) {
  Strings items = CLI::detail::split(text, ',');
  std::erase(items, "");
  return items;
}

}  // namespace onnxfix
