// Ops that make a tensor out of attributes and sizes.

#include "ir/constant.h"

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

Outputs constant(const Call& call) {
  const LiteralRef literal = constant_attribute(call.attributes);
  require(literal != nullptr, "it has no value");
  return literal->load();
}

Outputs constant_of_shape(const Call& call) {
  const auto given = call.attributes.optional<LiteralRef>("value");
  const Tensor value = given ? (*given)->load() : Tensor::scalar(0.0F);
  require(value.size() == 1, "its value has {} elements, not one", value.size());
  return broadcast_to(value.reshaped({}), call[0].ints());
}

/// The shape that an experimental Fill op asks for.
Shape fill_shape(const Call& call) {
  if (!call.has(0)) return call.attributes.get<Ints>("shape", {});
  Shape shape = call.attributes.flag("input_as_shape") ? call[0].ints() : call[0].shape();
  shape.append_range(call.attributes.get<Ints>("extra_shape", {}));
  return shape;
}

Outputs constant_fill(const Call& call) {
  const Tensor value = Tensor::scalar(call.attributes.get<float>("value", 0));
  return broadcast_to(cast(value, type_attribute(call, "dtype", DataType::float32)), fill_shape(call));
}

Outputs given_tensor_fill(const Call& call) {
  return Tensor::list(call.attributes.get<Floats>("values")).reshaped(fill_shape(call));
}

Outputs eye_like(const Call& call) {
  const Tensor& x = call[0];
  require(x.rank() == 2, "it takes rank 2, not {}", x.rank());
  const int64_t k = call.attributes.get<int64_t>("k", 0);
  const Tensor ones = map_elements<int64_t>(diagonal_numbers(x.dim(0), x.dim(1)), [=](int64_t i) { return i == k; });
  return cast(ones, type_attribute(call, "dtype", x.type()));
}

/// max(ceil((limit - start) / delta), 0)
template <class T>
int64_t range_length(T start, T limit, T delta) {
  require(delta != 0, "its delta is 0");
  if (delta > 0 ? limit <= start : limit >= start) return 0;
  constexpr int64_t too_long = int64_t{1} << 56;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](uint64_t from, uint64_t to, bool up) { return up ? to - from : from - to; };
    const uint64_t steps = (distance(start, limit, delta > 0) - 1) / distance(0, delta, delta > 0);
    if (steps < too_long) return steps + 1;
  } else {
    const double length = std::ceil(static_cast<double>(limit - start) / delta);
    if (length < too_long) return static_cast<int64_t>(length);
  }
  throw Invalid("the range from {} to {} by {} is too long", start, limit, delta);
}

Outputs range(const Call& call) {
  const DataType type = call[0].type();
  const DataType exact = is_narrow_float(type) ? type_attribute(call, "stash_type", DataType::float32)
                         : is_integer(type)    ? DataType::int64
                                               : type;
  const auto operand = [&](size_t index) {
    require_same_type(call[0], call[index]);
    return cast(call[index].reshaped({}), exact);
  };
  const Tensor start = operand(0), limit = operand(1), delta = operand(2);
  const int64_t length = dispatch(FloatTypes{} + TypeList<int64_t>{}, exact, [&]<class T> {
    return range_length(start.values<T>()[0], limit.values<T>()[0], delta.values<T>()[0]);
  });
  return cast(add(start, multiply(cast(iota(length), exact), delta)), type);
}

}  // namespace

KernelTable constant_kernels() {
  return {
      {"Constant", 1, constant}, {"ConstantFill", 1, constant_fill},        {"ConstantOfShape", 9, constant_of_shape},
      {"EyeLike", 9, eye_like},  {"GivenTensorFill", 1, given_tensor_fill}, {"Range", 11, range},
  };
}

}  // namespace onnxfix
