// Linear quantization, and the ops that compute on quantized tensors.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/convolution.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

Tensor floats(const Tensor& x) { return cast(x, DataType::float32); }

Tensor as_scalar(const Tensor& parameter) { return parameter.reshaped({}); }

/// Zero if it is omitted.
Tensor zero_point(const Call& call, size_t index, DataType type) {
  if (!call.has(index)) return {type, {}};
  require(call[index].type() == type, "the zero point is {}, not {}", call[index].type(), type);
  return call[index];
}

/// A scale or a zero point, in a shape that broadcasts to x's: it is for all of x, for each index on an axis, or
/// for each block of them.
Tensor spread(const Tensor& parameter, const Tensor& x, int64_t axis, int64_t block_size = 0) {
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

Tensor spread_by_attributes(const Tensor& parameter, const Call& call) {
  return spread(parameter, call[0], call.attributes.get<int64_t>("axis", 1),
                call.attributes.get<int64_t>("block_size", 0));
}

/// saturate(round(x) + zero_point), in the zero point's type.
Tensor round_and_shift(const Tensor& x, const Tensor& zero_point, bool saturate = true) {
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

Tensor dequantize(const Tensor& x, const Tensor& scale, const Tensor& zero_point) {
  return multiply(subtract(floats(x), floats(zero_point)), floats(scale));
}

DataType type_attribute(const Call& call, std::string_view name, DataType fallback) {
  const auto type = static_cast<DataType>(call.attributes.get<int64_t>(name, 0));
  require(type == DataType::undefined || is_known(type), "'{}' is not an element type", name);
  return type == DataType::undefined ? fallback : type;
}

Outputs quantize_linear(const Call& call) {
  const DataType type = type_attribute(call, "output_dtype", call.has(2) ? call[2].type() : DataType::uint8);
  const DataType precision = type_attribute(call, "precision", call[1].type());
  const auto rounded = [&](const Tensor& x) {
    return floats(is_float(precision) && bit_width(precision) == 16 ? cast(x, precision) : x);
  };
  const Tensor ratio = rounded(divide(rounded(call[0]), spread_by_attributes(rounded(call[1]), call)));
  return round_and_shift(ratio, spread_by_attributes(zero_point(call, 2, type), call),
                         call.attributes.flag("saturate", true));
}

Outputs dequantize_linear(const Call& call) {
  const Tensor y = dequantize(call[0], spread_by_attributes(call[1], call),
                              spread_by_attributes(zero_point(call, 2, call[0].type()), call));
  return cast(y, type_attribute(call, "output_dtype", call[1].type()));
}

struct Quantized {
  Tensor values, scale, zero_point;
};

Quantized quantize_dynamically(const Tensor& x) {
  const Tensor flat = x.reshaped({x.size()});
  const float lowest = std::min(0.0F, reduce_min(flat, {0}).values<float>()[0]);
  const float highest = std::max(0.0F, reduce_max(flat, {0}).values<float>()[0]);
  // The standard divides by zero if all elements are 0. Its reference and onnxruntime avoid that.
  const float scale = highest == lowest ? 1 : (highest - lowest) / 255;
  const Tensor zero_point = round_and_shift(Tensor::scalar(-lowest / scale), Tensor::scalar<uint8_t>(0));
  return {round_and_shift(divide(x, Tensor::scalar(scale)), zero_point), Tensor::scalar(scale), zero_point};
}

Outputs dynamic_quantize_linear(const Call& call) {
  const auto [values, scale, zero_point] = quantize_dynamically(call[0]);
  return {values, scale, zero_point};
}

Tensor centered(const Tensor& x, const Tensor& zero_point) {
  return dispatch(TypeList<int8_t, uint8_t>{}, x.type(), [&]<class T> {
    const auto center = [](T v, T zero) { return static_cast<Centered>(v - zero); };
    if (zero_point.size() != 1) return map_elements<T, T>(x, expect_broadcast(zero_point, x.shape()), center);
    return map_elements<T>(x, [=, zero = zero_point.values<T>()[0]](T v) { return center(v, zero); });
  });
}

/// The left operand of a product may have a scale or zero point for each row, and the right one for each column.
Tensor per_row(const Tensor& parameter, const Tensor& a) {
  return parameter.rank() > 1 ? parameter : spread(parameter, a, -2);
}
Tensor per_column(const Tensor& parameter, const Tensor& b) {
  return parameter.rank() > 1 ? parameter : spread(parameter, b, -1);
}

Tensor integer_product(const Tensor& a, const Tensor& a_zero, const Tensor& b, const Tensor& b_zero) {
  return matmul(centered(a, per_row(a_zero, a)), centered(b, per_column(b_zero, b)));
}

Outputs mat_mul_integer(const Call& call) {
  return integer_product(call[0], zero_point(call, 2, call[0].type()), call[1], zero_point(call, 3, call[1].type()));
}

/// The product of what both stand for, divided by `unit`.
Tensor scaled_product(const Quantized& a, const Quantized& b, const Tensor& unit = Tensor::scalar(1.0F)) {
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

/// An operand with its scale and zero point at these inputs.
Quantized quantized(const Call& call, size_t values, size_t scale, size_t zero) {
  return {call[values], call[scale], zero_point(call, zero, call[values].type())};
}

Outputs q_linear_mat_mul(const Call& call) {
  return round_and_shift(scaled_product(quantized(call, 0, 1, 2), quantized(call, 3, 4, 5), as_scalar(call[6])),
                         as_scalar(call[7]));
}

Tensor plus_bias(const Tensor& y, const Tensor* bias) {
  return bias ? add(y, floats(along_axis(*bias, "the bias", y, -1))) : y;
}

Outputs mat_mul_integer_to_float(const Call& call) {
  return cast(plus_bias(scaled_product(quantized(call, 0, 2, 4), quantized(call, 1, 3, 5)), call.optional(6)),
              call[2].type());
}

Outputs dynamic_quantize_mat_mul(const Call& call) {
  return plus_bias(scaled_product(quantize_dynamically(call[0]), quantized(call, 1, 2, 3)), call.optional(4));
}

Tensor integer_convolution(const Call& call, size_t x_zero, size_t weights, size_t weights_zero, const Tensor* bias) {
  const Tensor &x = call[0], &w = call[weights];
  return convolve(centered(x, as_scalar(zero_point(call, x_zero, x.type()))),
                  centered(w, spread(zero_point(call, weights_zero, w.type()), w, 0)), bias, call.attributes);
}

Outputs conv_integer(const Call& call) { return integer_convolution(call, 2, 1, 3, nullptr); }

Outputs q_linear_conv(const Call& call) {
  const Tensor sums = integer_convolution(call, 2, 3, 5, call.optional(8));
  const Tensor scale = divide(multiply(as_scalar(call[1]), spread(call[4], sums, 1)), as_scalar(call[6]));
  return round_and_shift(multiply(floats(sums), scale), as_scalar(call[7]));
}

/// The `index`th number of `bits` bits, counted from the low bits of the first byte.
float packed_number(const uint8_t* bytes, int64_t index, int64_t bits) {
  return static_cast<float>((bytes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1));
}

/// A × transpose(B), where each row of B is packed in blocks that have a scale and a zero point each.
Outputs mat_mul_n_bits(const Call& call) {
  const auto k = call.attributes.get<int64_t>("K"), n = call.attributes.get<int64_t>("N");
  const auto bits = call.attributes.get<int64_t>("bits", 4), block_size = call.attributes.get<int64_t>("block_size");
  if (bits != 2 && bits != 4 && bits != 8) throw Unsupported("weights of {} bits are not supported", bits);
  if (call.has(4)) throw Unsupported("g_idx is not supported");
  require(k > 0 && n > 0 && block_size > 0 && block_size % 8 == 0, "K, N or the block size is wrong");
  const int64_t blocks = ceil_div(k, block_size);
  const Tensor packed = call[1].reshaped({n, blocks, block_size / 8 * bits});
  const Tensor scales = floats(call[2]).reshaped({n, blocks});
  const bool has_packed_zeros = call.has(3) && !is_float(call[3].type());
  const Tensor zeros = has_packed_zeros ? call[3].reshaped({n, ceil_div(blocks * bits, 8)})
                       : call.has(3)    ? floats(call[3]).reshaped({n, blocks})
                                        : Scratch<float>({n, blocks}, static_cast<float>(1 << (bits - 1))).tensor();
  const auto unpack_row = [&](int64_t row, float* weights) {
    const uint8_t* numbers = packed.values<uint8_t>().data() + row * blocks * packed.dim(2);
    for (int64_t block = 0; block < blocks; ++block) {
      const float scale = scales.values<float>()[row * blocks + block];
      const float zero = has_packed_zeros ? packed_number(&zeros.values<uint8_t>()[row * zeros.dim(1)], block, bits)
                                          : zeros.values<float>()[row * blocks + block];
      for (int64_t i = block * block_size; i < std::min(k, (block + 1) * block_size); ++i) {
        weights[i] = (packed_number(numbers, i, bits) - zero) * scale;
      }
    }
  };
  // The weights are unpacked a few rows at a time.
  const Tensor a = widened(call[0]);
  const int64_t step = ceil_div(int64_t{1} << 20, k);
  std::vector<Tensor> columns;
  for (int64_t first = 0; first < n; first += step) {
    const Scratch<float> weights({std::min(step, n - first), k});
    parallel_each(weights.size() / k, 4 * k, [&](int64_t i) { unpack_row(first + i, &weights[i * k]); });
    columns.push_back(matmul(a, weights.tensor(), {.b = true}));
  }
  return cast(plus_bias(concat(columns, -1), call.optional(5)), call[0].type());
}

}  // namespace

KernelTable quantization_kernels() {
  return {
      {"ConvInteger", 10, conv_integer},
      {"DequantizeLinear", 10, dequantize_linear},
      {"DynamicQuantizeLinear", 11, dynamic_quantize_linear},
      {"MatMulInteger", 10, mat_mul_integer},
      {"QLinearConv", 10, q_linear_conv},
      {"QLinearMatMul", 10, q_linear_mat_mul},
      {"QuantizeLinear", 10, quantize_linear},
      {"com.microsoft.DequantizeLinear", 1, dequantize_linear},
      {"com.microsoft.DynamicQuantizeMatMul", 1, dynamic_quantize_mat_mul},
      {"com.microsoft.MatMulIntegerToFloat", 1, mat_mul_integer_to_float},
      {"com.microsoft.MatMulNBits", 1, mat_mul_n_bits},
      {"com.microsoft.QuantizeLinear", 1, quantize_linear},
  };
}

}  // namespace onnxfix
