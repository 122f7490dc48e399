#include "ir/type.h"

#include <fmt/ranges.h>

namespace onnxfix {
namespace {

Type container(Type::Kind kind, Type inner) {
  return {.kind = kind, .inner = std::make_shared<Type>(std::move(inner))};
}

}  // namespace

Dim Dim::named(std::string symbol) {
  Dim dim;
  dim.symbol = std::move(symbol);
  return dim;
}

Type Type::tensor(DataType element, std::optional<Dims> dims) {
  return {.kind = Kind::tensor, .element = element, .dims = std::move(dims)};
}

Type Type::tensor(DataType element, const Shape& shape) { return tensor(element, Dims(shape.begin(), shape.end())); }
Type Type::sequence(Type item) { return container(Kind::sequence, std::move(item)); }
Type Type::optional(Type content) { return container(Kind::optional, std::move(content)); }

Type Type::map(DataType key, Type value) {
  Type type = container(Kind::map, std::move(value));
  type.element = key;
  return type;
}

bool Type::is_complete() const {
  if (kind == Kind::tensor || kind == Kind::sparse_tensor) return is_known(element);
  return inner && inner->is_complete() && (kind != Kind::map || is_known(element));
}

std::optional<int64_t> Type::rank() const { return dims ? std::optional(std::ssize(*dims)) : std::nullopt; }

std::optional<int64_t> Type::size(int64_t axis) const {
  if (!dims || axis < -std::ssize(*dims) || axis >= std::ssize(*dims)) return std::nullopt;
  return (*dims)[static_cast<size_t>(axis < 0 ? axis + std::ssize(*dims) : axis)].size;
}

std::optional<Shape> Type::static_shape() const {
  if (!dims) return std::nullopt;
  Shape shape;
  for (const Dim& dim : *dims) {
    if (!dim.size || *dim.size < 0) return std::nullopt;
    shape.push_back(*dim.size);
  }
  return shape;
}

Type Type::without_shapes() const {
  Type type = *this;
  type.dims.reset();
  if (inner) type.inner = std::make_shared<Type>(inner->without_shapes());
  return type;
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && element == other.element && dims == other.dims &&
         (inner && other.inner ? *inner == *other.inner : inner == other.inner);
}

std::string format_as(const Dim& dim) {
  if (dim.size) return std::to_string(*dim.size);
  return dim.symbol.empty() ? "?" : dim.symbol;
}

std::string format_as(const Type& type) {
  const std::string inner = type.inner ? format_as(*type.inner) : "?";
  const bool scalar = type.dims && type.dims->empty();
  const std::string shape = scalar ? "" : fmt::format("[{}]", fmt::join(type.dims.value_or(Dims{}), ","));
  switch (type.kind) {
    case Type::Kind::tensor: return fmt::format("{}{}", type.element, shape);
    case Type::Kind::sparse_tensor: return fmt::format("sparse_tensor({}{})", type.element, shape);
    case Type::Kind::sequence: return fmt::format("seq({})", inner);
    case Type::Kind::optional: return fmt::format("optional({})", inner);
    case Type::Kind::map: return fmt::format("map({}, {})", type.element, inner);
    case Type::Kind::unknown: break;
  }
  return "?";
}

}  // namespace onnxfix
