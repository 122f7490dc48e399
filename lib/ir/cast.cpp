#include "ir/cast.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "base/parallel.h"
#include "ir/dispatch.h"
#include "ir/half_instructions.h"
#include "ir/narrow_float.h"

namespace onnxfix {
namespace {

bool is_narrow_integer(DataType type) { return is_integer(type) && bit_width(type) < 8; }

/// In a Tensor, a 2- or 4-bit integer is a byte with the same value.
DataType byte_type(DataType type) { return is_unsigned(type) ? DataType::uint8 : DataType::int8; }

/// Reads through memcpy, so that a misaligned weight is converted straight from its file.
template <class To, class From, class Function>
Tensor map_cells(const Tensor& source, DataType type, Function function) {
  Tensor result = Tensor::uninitialized(type, source.shape());
  const Bytes from = source.bytes();
  const std::span<To> to = result.mutable_cells<To>();
  parallel_for(source.size(), 1, [&, cells = from.data()](int64_t begin, int64_t end) {
    for (auto i = static_cast<size_t>(begin); i < static_cast<size_t>(end); ++i) {
      From cell;
      std::memcpy(&cell, cells + i * sizeof(From), sizeof(From));
      to[i] = static_cast<To>(function(cell));
    }
  });
  return result;
}

Tensor decode_narrow_floats(const Tensor& source) {
  const auto look_up = [values = narrow_float_values(source.type())](size_t bits) { return values[bits]; };
  return element_size(source.type()) == 1 ? map_cells<float, uint8_t>(source, DataType::float32, look_up)
                                          : map_cells<float, uint16_t>(source, DataType::float32, look_up);
}

Tensor encode_narrow_floats(const Tensor& source, DataType type, bool saturate) {
  const NarrowFloatEncoder encode(type, saturate);
  const Tensor wide = source.type() == DataType::float32 ? source : cast(source, DataType::float64);
  return dispatch(FloatTypes{}, wide.type(), [&]<class From> {
    return element_size(type) == 1 ? map_cells<uint8_t, From>(wide, type, encode)
                                   : map_cells<uint16_t, From>(wide, type, encode);
  });
}

Tensor wrap_narrow_integers(const Tensor& source, DataType type) {
  const int spare_bits = 8 - bit_width(type);
  return map_cells<uint8_t, uint8_t>(cast(source, DataType::uint8), type, [&, sign = !is_unsigned(type)](uint8_t byte) {
    const auto shifted = static_cast<uint8_t>(byte << spare_bits);
    return sign ? static_cast<int8_t>(shifted) >> spare_bits : shifted >> spare_bits;
  });
}

template <class T>
bool parse_whole(std::string_view text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end();
}

template <class T>
T parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (T exact{}; parse_whole(text, exact)) return exact;
  double number = 0;
  require(parse_whole(text, number), "'{}' is not a number", text);
  return convert<T>(number);
}

Tensor parse_strings(const Tensor& source, DataType type) {
  const DataType widest = !is_integer(type)   ? DataType::float64
                          : is_unsigned(type) ? DataType::uint64
                                              : DataType::int64;
  Tensor numbers = Tensor::uninitialized(widest, source.shape());
  dispatch(TypeList<double, int64_t, uint64_t>{}, widest, [&]<class T> {
    std::ranges::transform(source.values<std::string>(), numbers.mutable_values<T>().begin(), parse_number<T>);
  });
  return numbers;
}

template <class T>
std::string print_number(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(number)) return "NaN";
    if (std::isinf(number)) return number > 0 ? "INF" : "-INF";
  }
  return fmt::format("{}", +number);
}

}  // namespace

Tensor cast(const Tensor& tensor, DataType type, bool saturate) {
  const DataType from = tensor.type();
  if (from == type) return tensor;
  if (auto converted = cast_by_half_instructions(tensor, type)) return *std::move(converted);
  if (from == DataType::string) return cast(parse_strings(tensor, type), type, saturate);
  if (is_narrow_float(from)) return cast(decode_narrow_floats(tensor), type, saturate);
  if (is_narrow_integer(from)) return cast(tensor.reinterpreted(byte_type(from)), type, saturate);
  if (is_narrow_float(type)) return encode_narrow_floats(tensor, type, saturate);
  if (is_narrow_integer(type)) return wrap_narrow_integers(tensor, type);

  return dispatch(NumberAndBoolTypes{}, from, [&]<class From> {
    if (type == DataType::string) {
      Tensor strings(type, tensor.shape());
      std::ranges::transform(tensor.values<From>(), strings.mutable_values<std::string>().begin(), print_number<From>);
      return strings;
    }
    return dispatch(NumberAndBoolTypes{}, type, [&]<class To> {
      return map_cells<To, From>(tensor, type, [](From number) { return convert<To>(number); });
    });
  });
}

}  // namespace onnxfix
