// Ops that change the element type.

#include <cctype>
#include <cmath>

#include "exec/broadcast.h"
#include "exec/operands.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// A float8e8m0 is a power of two, and Cast lets the node say how to round to one.
Tensor cast_to_exponent(const Tensor& x, std::string_view mode, bool saturate) {
  require(mode == "up" || mode == "down" || mode == "nearest", "'{}' is not a rounding mode", mode);
  constexpr int bias = 127, largest = 254, nan = 255;
  const double round_up_from = mode == "up" ? std::nextafter(1.0, 2.0) : mode == "nearest" ? 1.5 : 2;
  const auto encode = [=](double number) -> uint8_t {
    if (std::isnan(number)) return nan;
    const double magnitude = std::clamp(std::abs(number), 0x1p-200, 0x1p200);
    const int exponent = std::ilogb(magnitude);
    const int bits = exponent + bias + (std::scalbn(magnitude, -exponent) >= round_up_from ? 1 : 0);
    return saturate || (bits >= 0 && bits <= largest) ? std::clamp(bits, 0, largest) : nan;
  };
  return map_elements<double>(cast(x, DataType::float64), encode).reinterpreted(DataType::float8e8m0);
}

Tensor cast_input(const Call& call, DataType type) {
  const bool saturate = call.attributes.flag("saturate", true);
  if (type != DataType::float8e8m0) return cast(call[0], type, saturate);
  return cast_to_exponent(call[0], call.attributes.get<std::string>("round_mode", "up"), saturate);
}

/// Before opset 6, the attribute spells the type's name: "FLOAT".
DataType target_type(const Call& call) {
  const Attribute* to = call.attributes.find("to");
  if (!to || !std::holds_alternative<std::string>(to->value)) return type_attribute(call, "to");
  std::string name = std::get<std::string>(to->value);
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::optional<DataType> type = parse_data_type(name);
  require(type.has_value(), "'{}' is not an element type", name);
  return *type;
}

Outputs cast_to(const Call& call) { return cast_input(call, target_type(call)); }

Outputs cast_like(const Call& call) { return cast_input(call, call[1].type()); }

Outputs bit_cast(const Call& call) {
  const Tensor& x = call[0];
  const DataType type = type_attribute(call, "to");
  require(x.type() != DataType::string && type != DataType::string, "strings have no bit pattern");
  require(bit_width(x.type()) == bit_width(type), "{} and {} differ in width", x.type(), type);
  if (bit_width(type) >= 8 && type != DataType::boolean) return x.reinterpreted(type);
  // These types leave bits of their byte unused, and a cast puts those in order.
  const Tensor bytes = x.reinterpreted(DataType::uint8);
  return cast(bytes, type == DataType::float4e2m1 ? DataType::uint4 : type).reinterpreted(type);
}

}  // namespace

KernelTable casts_kernels() {
  return {
      {"BitCast", 26, bit_cast},
      {"Cast", 1, cast_to},
      {"CastLike", 15, cast_like},
  };
}

}  // namespace onnxfix
