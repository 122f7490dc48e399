#include "exec/operands.h"

#include "exec/arithmetic.h"

namespace onnxfix {

Outputs call_with_one_type(Kernel kernel, const Call& call) {
  for (size_t i = 1; i < call.inputs.size(); ++i) {
    if (call.has(i)) require_same_type(call[0], call[i]);
  }
  return call_in_float32(kernel, call);
}

Tensor second_operand(const Call& call) {
  const int64_t axis = call.attributes.get<int64_t>("axis", -1);
  if (axis < 0 || call[1].rank() >= call[0].rank() || call[1].size() == 1) return call[1];
  return aligned_at(call[1], axis, call[0]);
}

Tensor aligned_at(const Tensor& x, int64_t axis, const Tensor& other) {
  require(axis <= other.rank() - x.rank(), "{} doesn't fit into {} at axis {}", x, other, axis);
  Shape shape = x.shape();
  shape.resize(other.rank() - axis, 1);
  return x.reshaped(std::move(shape));
}

Ints required_ints(const Call& call, size_t index, std::string_view attribute) {
  std::optional<Ints> list = call.ints(index, attribute);
  require(list.has_value(), "it has no '{}'", attribute);
  return *std::move(list);
}

DataType type_attribute(const Call& call, std::string_view name, std::optional<DataType> fallback) {
  if (fallback && !call.attributes.has(name)) return *fallback;
  const auto number = call.attributes.get<int64_t>(name);
  require(std::in_range<int32_t>(number) && is_known(static_cast<DataType>(number)), "{} is not an element type",
          number);
  return static_cast<DataType>(number);
}

std::vector<Tensor> tensors_from(const Call& call, size_t first) {
  std::vector<Tensor> tensors;
  for (size_t i = first; i < call.inputs.size(); ++i) tensors.push_back(call[i]);
  return tensors;
}

Ints axis_set(const Ints& axes, int64_t rank) {
  Ints set;
  for (const int64_t axis : axes) set.push_back(normalize_axis(axis, rank));
  std::ranges::sort(set);
  set.erase(std::ranges::unique(set).begin(), set.end());
  return set;
}

}  // namespace onnxfix
