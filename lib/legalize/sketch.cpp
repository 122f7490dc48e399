#include "legalize/sketch.h"

namespace onnxfix {

Value& Sketch::input(size_t index) const {
  if (!optional_input(index)) decline("its input {} is missing", index);
  return *inputs_[index];
}

DataType Sketch::element(const Value& value) const {
  const DataType type = analysis().element(value);
  if (!is_known(type)) decline("the element type of '{}' is not known", value.name);
  return type;
}

int64_t Sketch::rank(const Value& value) const {
  const auto rank = analysis().type(value).rank();
  if (!rank) decline("the rank of '{}' is not known", value.name);
  return *rank;
}

int64_t Sketch::size(const Value& value, int64_t axis) const {
  const auto size = analysis().type(value).size(axis);
  if (!size) decline("the size of '{}' on axis {} is not known", value.name, axis);
  return *size;
}

Tensor Sketch::content(const Value& value) const {
  const auto tensor = analysis().constant(value);
  if (!tensor) decline("'{}' is not a constant", value.name);
  return *tensor;
}

}  // namespace onnxfix
