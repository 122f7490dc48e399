#include "exec/nn/quantized.h"

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

/// The left operand of a product may have a scale or zero point for each row, and the right one for each column.
Tensor per_row(const Tensor& parameter, const Tensor& a) {
  return parameter.rank() > 1 ? parameter : spread(parameter, a, -2);
}
Tensor per_column(const Tensor& parameter, const Tensor& b) {
  return parameter.rank() > 1 ? parameter : spread(parameter, b, -1);
}

}  // namespace

Tensor zero_point(const Call& call, size_t index, DataType type) {
  if (!call.has(index)) return {type, {}};
  require(call[index].type() == type, "the zero point is {}, not {}", call[index].type(), type);
  return call[index];
}

Quantized quantized(const Call& call, size_t values, size_t scale, size_t zero) {
  return {call[values], call[scale], zero_point(call, zero, call[values].type())};
}

Tensor spread(const Tensor& parameter, const Tensor& x, int64_t axis, int64_t block_size) {
  require(block_size >= 0, "the block size is negative");
  if (parameter.size() == 1 && (parameter.rank() <= 1 || block_size == 0)) return as_scalar(parameter);
  if (block_size == 0) return along_axis(parameter, "a scale or zero point", x, axis);
  Shape blocks = x.shape();
  blocks[normalize_axis(axis, x.rank())] = ceil_div(x.dim(axis), block_size);
  expect_shape(parameter, "a scale or zero point", blocks);
  const Scratch<int64_t> block_of({x.dim(axis)});
  for (int64_t i = 0; i < block_of.size(); ++i) block_of[i] = i / block_size;
  return take(parameter, axis, block_of.tensor());
}

Tensor round_and_shift(const Tensor& x, const Tensor& zero_point, bool saturate) {
  const DataType type = zero_point.type();
  if (is_float(type)) {
    // Adding +0 would turn -0 into +0.
    const auto shift = [](float v, float zero) { return zero == 0 ? v : v + zero; };
    return cast(map_elements<float, float>(x, floats(zero_point), shift), type, saturate);
  }
  require(is_integer(type) && bit_width(type) <= 16, "{} is not a quantized type", type);
  const auto levels = static_cast<float>(1 << bit_width(type));
  const float lowest = is_unsigned(type) ? 0 : -levels / 2, highest = lowest + levels - 1;
  const auto quantize = [=](float v, float zero) {
    // At this magnitude floats are whole numbers, so the sum rounds to even. Unlike nearbyint, it vectorizes.
    constexpr float whole = 0x1.8p23F;
    return static_cast<int32_t>(std::min(highest, std::max(lowest, v + whole - whole + zero)));
  };
  return cast(map_elements<float, float>(x, floats(zero_point), quantize), type);
}

Tensor dequantize(const Quantized& x) {
  const auto parameter = [&](const Tensor& value) { return floats(expect_broadcast(value, x.values.shape())); };
  return multiply(subtract(floats(x.values), parameter(x.zero_point)), parameter(x.scale));
}

Quantized quantize_dynamically(const Tensor& x) {
  const Tensor flat = x.reshaped({x.size()});
  const float lowest = std::min(reduce_min(flat, {0}).values<float>()[0], 0.0F);
  const float highest = std::max(reduce_max(flat, {0}).values<float>()[0], 0.0F);
  // The standard divides by zero if all elements are 0. Its reference and onnxruntime avoid that.
  const float scale = highest == lowest ? 1 : (highest - lowest) / 255;
  const Tensor zero_point = round_and_shift(Tensor::scalar(-lowest / scale), Tensor::scalar<uint8_t>(0));
  return {round_and_shift(divide(x, Tensor::scalar(scale)), zero_point), Tensor::scalar(scale), zero_point};
}

Tensor centered(const Tensor& x, const Tensor& zero_point) {
  return dispatch(TypeList<int8_t, uint8_t>{}, x.type(), [&]<class T> {
    const auto center = [](T v, T zero) { return static_cast<Centered>(v - zero); };
    const auto zeros = expect_broadcast(zero_point, x.shape()).template values<T>();
    const bool are_equal = !zeros.empty() && std::ranges::count(zeros, zeros[0]) == std::ssize(zeros);
    if (!are_equal) return map_elements<T, T>(x, zero_point, center);
    return map_elements<T>(x, [=, zero = zeros[0]](T v) { return center(v, zero); });
  });
}

Tensor integer_product(const Tensor& a, const Tensor& a_zero, const Tensor& b, const Tensor& b_zero) {
  return matmul(centered(a, per_row(a_zero, a)), centered(b, per_column(b_zero, b)));
}

Tensor scaled_product(const Quantized& a, const Quantized& b, const Tensor& unit) {
  const auto less_zero = [](const Tensor& x, const Tensor& zero) {
    return subtract(floats(x), floats(expect_broadcast(zero, x.shape())));
  };
  const Tensor sums = is_float(a.values.type()) || is_float(b.values.type())
                          ? matmul(less_zero(a.values, per_row(a.zero_point, a.values)),
                                   less_zero(b.values, per_column(b.zero_point, b.values)))
                          : floats(integer_product(a.values, a.zero_point, b.values, b.zero_point));
  const Tensor scale = multiply(floats(per_row(a.scale, a.values)), floats(per_column(b.scale, b.values)));
  return multiply(sums, expect_broadcast(divide(scale, floats(unit)), sums.shape()));
}

}  // namespace onnxfix
