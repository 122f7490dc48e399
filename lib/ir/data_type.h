#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace onnxfix {

/// Element types, numbered as in ONNX. A file may hold numbers that are not listed: see `is_known`.
enum class DataType : int32_t {
  undefined = 0,
  float32,
  uint8,
  int8,
  uint16,
  int16,
  int32,
  int64,
  string,
  boolean,
  float16,
  float64,
  uint32,
  uint64,
  complex64,
  complex128,
  bfloat16,
  float8e4m3fn,
  float8e4m3fnuz,
  float8e5m2,
  float8e5m2fnuz,
  uint4,
  int4,
  float4e2m1,
  float8e8m0,
  uint2,
  int2,
};

/// A real element type: neither `undefined` nor a number that ONNX doesn't assign.
bool is_known(DataType type);
bool is_float(DataType type);
/// A float of fewer than 32 bits. These are computed in float32 and rounded after each op.
bool is_narrow_float(DataType type);
bool is_integer(DataType type);
bool is_unsigned(DataType type);

/// Bits per element in a file.
int bit_width(DataType type);
/// Bytes per element in a Tensor, where 2- and 4-bit elements take a byte each.
size_t element_size(DataType type);
/// The distance from 1 to the next float; 0 for other types.
double epsilon(DataType type);

/// Whether `wide` has every value of `narrow`.
bool holds_all(DataType wide, DataType narrow);

/// The name in ONNX's text form: "float", "int64".
std::string_view format_as(DataType type);
std::optional<DataType> parse_data_type(std::string_view name);

template <class T>
constexpr DataType data_type_of = [] {
  using enum DataType;
  if constexpr (std::is_same_v<T, float>) return float32;
  if constexpr (std::is_same_v<T, double>) return float64;
  if constexpr (std::is_same_v<T, bool>) return boolean;
  if constexpr (std::is_same_v<T, int8_t>) return int8;
  if constexpr (std::is_same_v<T, int16_t>) return int16;
  if constexpr (std::is_same_v<T, int32_t>) return int32;
  if constexpr (std::is_same_v<T, int64_t>) return int64;
  if constexpr (std::is_same_v<T, uint8_t>) return uint8;
  if constexpr (std::is_same_v<T, uint16_t>) return uint16;
  if constexpr (std::is_same_v<T, uint32_t>) return uint32;
  if constexpr (std::is_same_v<T, uint64_t>) return uint64;
  if constexpr (std::is_same_v<T, std::string>) return string;
  return undefined;
}();

}  // namespace onnxfix
