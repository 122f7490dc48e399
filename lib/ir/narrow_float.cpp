#include "ir/narrow_float.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <mutex>
#include <vector>

#include "base/error.h"

namespace onnxfix {

struct NarrowFloatEncoder::Format {
  DataType type;
  int mantissa_bits;
  int bias;
  unsigned sign;      ///< The sign bit; 0 if there is none.
  unsigned largest;   ///< The pattern of the largest finite value.
  unsigned overflow;  ///< What a larger value becomes: infinity if there is one, or else NaN.
  unsigned nan;

  /// The "fnuz" types spend the pattern of -0 on NaN.
  bool has_negative_zero() const { return nan != sign || type == DataType::float4e2m1; }

  float decode(unsigned bits) const {
    constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
    const unsigned magnitude = bits & ~sign;
    const float direction = (bits & sign) != 0 ? -1 : 1;
    if (bits == nan && !has_negative_zero()) return not_a_number;
    if (magnitude == overflow && overflow != nan && overflow > largest) {
      return direction * std::numeric_limits<float>::infinity();
    }
    if (magnitude > largest) return not_a_number;
    const auto exponent = static_cast<int>(magnitude >> mantissa_bits);
    const unsigned fraction = magnitude & ((1U << mantissa_bits) - 1);
    if (exponent == 0 && mantissa_bits > 0) return direction * std::ldexp(float(fraction), 1 - bias - mantissa_bits);
    return direction * std::ldexp(float(fraction | 1U << mantissa_bits), exponent - bias - mantissa_bits);
  }
};

namespace {

using Format = NarrowFloatEncoder::Format;

constexpr auto formats = std::to_array<Format>({
    {DataType::float16, 10, 15, 0x8000, 0x7BFF, 0x7C00, 0x7E00},
    {DataType::bfloat16, 7, 127, 0x8000, 0x7F7F, 0x7F80, 0x7FC0},
    {DataType::float8e4m3fn, 3, 7, 0x80, 0x7E, 0x7F, 0x7F},
    {DataType::float8e4m3fnuz, 3, 8, 0x80, 0x7F, 0x80, 0x80},
    {DataType::float8e5m2, 2, 15, 0x80, 0x7B, 0x7C, 0x7E},
    {DataType::float8e5m2fnuz, 2, 16, 0x80, 0x7F, 0x80, 0x80},
    {DataType::float4e2m1, 1, 1, 0x8, 0x7, 0x7, 0x8},
    {DataType::float8e8m0, 0, 127, 0, 0xFE, 0xFF, 0xFF},
});

const Format& format_of(DataType type) {
  const auto* format = std::ranges::find(formats, type, &Format::type);
  require(format != formats.end(), "{} is not a narrow float type", type);
  return *format;
}

}  // namespace

std::span<const float> narrow_float_values(DataType type) {
  struct Table {
    std::once_flag filled;
    std::vector<float> values;
  };
  static std::array<Table, formats.size()> tables;
  const Format& format = format_of(type);
  Table& table = tables[static_cast<size_t>(&format - formats.data())];
  std::call_once(table.filled, [&] {
    for (unsigned bits = 0; bits < 1U << (8 * element_size(type)); ++bits) table.values.push_back(format.decode(bits));
  });
  return table.values;
}

NarrowFloatEncoder::NarrowFloatEncoder(DataType type, bool saturate)
    : format_(&format_of(type)), saturate_(saturate && bit_width(type) == 8) {}

uint16_t NarrowFloatEncoder::operator()(double number) const {
  const Format& format = *format_;
  if (std::isnan(number)) return static_cast<uint16_t>(format.nan);
  constexpr int fraction_bits = 52;
  const auto bits = std::bit_cast<uint64_t>(std::abs(number));
  const int exponent = static_cast<int>(bits >> fraction_bits) - 1023 + format.bias;
  const uint64_t significand = (bits & ((uint64_t{1} << fraction_bits) - 1)) | uint64_t{1} << fraction_bits;

  // Subnormal results drop further bits. A carry out of the mantissa raises the exponent by itself.
  const int lowest_exponent = format.mantissa_bits > 0 ? 1 : 0;
  const int dropped = std::min(63, fraction_bits - format.mantissa_bits + std::max(0, lowest_exponent - exponent));
  const uint64_t rounded =
      (significand + (uint64_t{1} << (dropped - 1)) - 1 + ((significand >> dropped) & 1)) >> dropped;
  const int64_t base = int64_t{std::max(exponent, lowest_exponent) - 1} * (1 << format.mantissa_bits);
  auto magnitude = static_cast<unsigned>(std::max<int64_t>(0, base + static_cast<int64_t>(rounded)));

  if (magnitude > format.largest) magnitude = saturate_ ? format.largest : format.overflow;
  const bool negative = std::signbit(number) && (magnitude != 0 || format.has_negative_zero());
  return static_cast<uint16_t>(magnitude | (negative ? format.sign : 0));
}

}  // namespace onnxfix
