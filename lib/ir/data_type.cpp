#include "ir/data_type.h"

#include <array>
#include <cmath>

namespace onnxfix {
namespace {

enum class Category : uint8_t { other, floating, signed_integer, unsigned_integer };

struct Traits {
  std::string_view name;
  int bits = 0;
  Category category = Category::other;
  int mantissa_bits = 0;
};

using enum Category;
constexpr auto all_traits = std::to_array<Traits>({
    {"undefined"},
    {"float", 32, floating, 23},
    {"uint8", 8, unsigned_integer},
    {"int8", 8, signed_integer},
    {"uint16", 16, unsigned_integer},
    {"int16", 16, signed_integer},
    {"int32", 32, signed_integer},
    {"int64", 64, signed_integer},
    {"string"},
    {"bool", 8},
    {"float16", 16, floating, 10},
    {"double", 64, floating, 52},
    {"uint32", 32, unsigned_integer},
    {"uint64", 64, unsigned_integer},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16, floating, 7},
    {"float8e4m3fn", 8, floating, 3},
    {"float8e4m3fnuz", 8, floating, 3},
    {"float8e5m2", 8, floating, 2},
    {"float8e5m2fnuz", 8, floating, 2},
    {"uint4", 4, unsigned_integer},
    {"int4", 4, signed_integer},
    {"float4e2m1", 4, floating, 1},
    {"float8e8m0", 8, floating, 0},
    {"uint2", 2, unsigned_integer},
    {"int2", 2, signed_integer},
});

const Traits& traits(DataType type) { return all_traits[is_known(type) ? static_cast<size_t>(type) : 0]; }

int significant_bits(DataType type) {
  if (is_float(type)) return 1 - std::ilogb(epsilon(type));
  return type == DataType::boolean ? 1 : bit_width(type) - (is_unsigned(type) ? 0 : 1);
}

}  // namespace

bool is_known(DataType type) { return type > DataType::undefined && static_cast<size_t>(type) < all_traits.size(); }
bool is_float(DataType type) { return traits(type).category == floating; }
bool is_narrow_float(DataType type) { return is_float(type) && bit_width(type) < 32; }
bool is_integer(DataType type) { return traits(type).category == signed_integer || is_unsigned(type); }
bool is_unsigned(DataType type) { return traits(type).category == unsigned_integer; }
int bit_width(DataType type) { return traits(type).bits; }

size_t element_size(DataType type) {
  return type == DataType::string ? sizeof(std::string) : static_cast<size_t>(bit_width(type) + 7) / 8;
}

double epsilon(DataType type) { return is_float(type) ? std::ldexp(1.0, -traits(type).mantissa_bits) : 0; }

std::string_view format_as(DataType type) { return traits(type).name; }

std::optional<DataType> parse_data_type(std::string_view name) {
  for (size_t i = 1; i < all_traits.size(); ++i) {
    if (all_traits[i].name == name) return static_cast<DataType>(i);
  }
  return std::nullopt;
}

bool holds_all(DataType wide, DataType narrow) {
  const auto is_number = [](DataType type) { return is_float(type) || is_integer(type) || type == DataType::boolean; };
  if (!is_number(wide) || !is_number(narrow) || wide == narrow) return wide == narrow;
  if (is_float(narrow)) return is_float(wide) && bit_width(wide) > bit_width(narrow) && bit_width(wide) >= 16;
  const bool keeps_sign =
      narrow == DataType::boolean || is_unsigned(narrow) || (!is_unsigned(wide) && wide != DataType::boolean);
  return keeps_sign && significant_bits(wide) >= significant_bits(narrow);
}

}  // namespace onnxfix
