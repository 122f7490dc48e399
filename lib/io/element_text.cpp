#include "io/element_text.h"

#include <fmt/ranges.h>

#include <cmath>
#include <cstring>

#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

template <class T>
void append_number(std::string& text, T number) {
  const auto out = std::back_inserter(text);
  if constexpr (std::is_floating_point_v<T>) {
    // The parser takes a subnormal number only if it needs no rounding, so that gets all its digits.
    if (std::fpclassify(number) == FP_SUBNORMAL) return void(fmt::format_to(out, "{:.767g}", double{number}));
    // The parser would take a whole number in an attribute for an integer.
    if (std::trunc(number) == number && std::abs(number) < 1e16) return void(fmt::format_to(out, "{:.1f}", number));
  }
  fmt::format_to(out, "{}", number);
}

/// The type whose numbers stand for the tensor's bytes in the text.
DataType spelled_type(DataType type) {
  using enum DataType;
  if (type == complex64) return float32;
  if (type == complex128) return float64;
  if (is_narrow_float(type) || type == boolean || bit_width(type) < 8) return bit_width(type) == 16 ? uint16 : uint8;
  return type;
}

}  // namespace

std::string checksum_text(std::string_view bytes) {
  return fmt::format("#{:08x}", static_cast<uint32_t>(std::hash<std::string_view>{}(bytes)));
}

std::string exact_float(float number) {
  std::string text;
  append_number(text, number);
  return text;
}

std::string exact_numbers(const Literal& literal) {
  const LiteralRef raw = Literal::of(literal.load());
  const std::string_view bytes = raw->payloads.empty() ? "" : raw->payloads.front().bytes.view();
  std::string text;
  dispatch(NumberTypes{}, spelled_type(literal.type), [&]<class T> {
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(T)) {
      T number;
      std::memcpy(&number, &bytes[offset], sizeof number);
      if (offset > 0) text += ", ";
      append_number(text, number);
    }
  });
  return text;
}

std::string brief_numbers(const Literal& literal) try {
  const Tensor tensor = literal.load();
  const bool is_complex = tensor.type() == DataType::complex64 || tensor.type() == DataType::complex128;
  if (std::cmp_less_equal(tensor.size(), most_brief_elements) && !is_complex) {
    return fmt::to_string(fmt::join(cast(tensor, DataType::string).values<std::string>(), ", "));
  }
  std::string sums;
  tensor.bytes().for_each_chunk([&](size_t, std::string_view chunk) { sums += checksum_text(chunk); });
  return "... " + checksum_text(sums);
} catch (const Error&) {
  return "unreadable";  // A sparse tensor may be too large to load.
}

}  // namespace onnxfix
