#include "exec/nn/operands.h"

#include <limits>

#include "exec/arithmetic.h"
#include "exec/kernel_table.h"

namespace onnxfix {

Tensor widened_like(const Tensor& x, const Tensor& parameter) {
  require(is_float(parameter.type()), "expected floats, not {}", parameter);
  return cast(parameter, widened(x.type()));
}

Tensor expect_shape(const Tensor& operand, std::string_view name, const Shape& shape) {
  const auto fits = [](int64_t dim, int64_t expected) { return expected == -1 || dim == expected; };
  if (!std::ranges::equal(operand.shape(), shape, fits)) {
    throw Invalid("{} has the shape {}, not {}", name, to_string(operand.shape()), to_string(shape));
  }
  return operand;
}

Tensor expect_broadcast(const Tensor& operand, const Shape& shape) {
  if (broadcast_shape(operand.shape(), shape) != shape)
    throw Invalid("{} doesn't broadcast to {}", operand, to_string(shape));
  return operand;
}

Tensor along_axis(const Tensor& list, std::string_view name, const Tensor& x, int64_t axis) {
  Shape shape(x.shape().size() - normalize_axis(axis, x.rank()), 1);
  shape.front() = x.dim(axis);
  return expect_shape(list, name, {x.dim(axis)}).reshaped(shape);
}

Tensor plus_bias(const Tensor& x, const Tensor* bias) {
  return bias ? add(x, widened_like(x, along_axis(*bias, "the bias", x, -1))) : x;
}

Tensor apply_op(const Call& call, const OpName& op, const std::vector<Datum>& inputs, const Attributes& attributes) {
  const KernelEntry* entry = find_kernel(op, std::numeric_limits<int32_t>::max());
  if (!entry) throw Unsupported("there is no kernel for {}", op);
  return entry->kernel({call.node, attributes, inputs}).front().tensor();
}

}  // namespace onnxfix
