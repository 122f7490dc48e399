#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ir/data_type.h"
#include "ir/tensor.h"

namespace onnxfix {

/// Protobuf fields that onnxfix doesn't interpret, still in wire format: doc strings, metadata, denotations
/// and fields from the future. The writer puts them back.
using Extra = std::string;

/// The size of an axis: a number, a name, or unknown.
struct Dim {
  std::optional<int64_t> size;
  std::string symbol;
  Extra extra;

  Dim() = default;
  Dim(int64_t number) : size(number) {}
  static Dim named(std::string symbol);

  bool is_unknown() const { return !size && symbol.empty(); }
  /// Says the same. Two unknown dims compare equal, although their sizes may differ.
  bool operator==(const Dim& other) const { return size == other.size && symbol == other.symbol; }
};

using Dims = std::vector<Dim>;

/// A type as far as it is known. The default knows nothing.
struct Type {
  enum class Kind : uint8_t { unknown, tensor, sparse_tensor, sequence, optional, map };

  Kind kind = Kind::unknown;
  /// Of a tensor's elements, or of a map's keys.
  DataType element = DataType::undefined;
  /// Absent if even the rank is unknown. Empty for a scalar.
  std::optional<Dims> dims;
  /// What a sequence or an optional holds, or a map's values. May be null in a broken file.
  std::shared_ptr<const Type> inner;
  Extra extra;

  static Type tensor(DataType element, std::optional<Dims> dims = std::nullopt);
  static Type tensor(DataType element, const Shape& shape);
  static Type sequence(Type item);
  static Type optional(Type content);
  static Type map(DataType key, Type value);

  bool is_tensor() const { return kind == Kind::tensor; }
  /// The kind and the element type are known at every level. Shapes may not be.
  bool is_complete() const;
  /// At any level of a sequence, an optional or a map.
  bool has_element(DataType type) const { return element == type || (inner && inner->has_element(type)); }
  std::optional<int64_t> rank() const;
  /// The size of an axis, if it is a number. A negative axis counts from the end.
  std::optional<int64_t> size(int64_t axis) const;
  /// The shape, if every dim is a number.
  std::optional<Shape> static_shape() const;
  Type without_shapes() const;

  bool operator==(const Type& other) const;
};

/// As in ONNX's text form: "batch", "float[batch,3,?]", "seq(int64[])". A tensor of unknown rank is "float[]".
std::string format_as(const Dim& dim);
std::string format_as(const Type& type);

}  // namespace onnxfix
