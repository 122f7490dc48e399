// Linear quantization, and the ops that compute on quantized tensors.

#include "exec/arithmetic.h"
#include "exec/nn/convolution.h"
#include "exec/nn/operands.h"
#include "exec/nn/quantized.h"

namespace onnxfix {
namespace {

Tensor spread_by_attributes(const Tensor& parameter, const Call& call) {
  return spread(parameter, call[0], call.attributes.get<int64_t>("axis", 1),
                call.attributes.get<int64_t>("block_size", 0));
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
  const Tensor y = dequantize(
      {call[0], spread_by_attributes(call[1], call), spread_by_attributes(zero_point(call, 2, call[0].type()), call)});
  return cast(y, type_attribute(call, "output_dtype", call[1].type()));
}

Outputs dynamic_quantize_linear(const Call& call) {
  const auto [values, scale, zero_point] = quantize_dynamically(call[0]);
  return {values, scale, zero_point};
}

Outputs mat_mul_integer(const Call& call) {
  return integer_product(call[0], zero_point(call, 2, call[0].type()), call[1], zero_point(call, 3, call[1].type()));
}

Outputs q_linear_mat_mul(const Call& call) {
  return round_and_shift(scaled_product(quantized(call, 0, 1, 2), quantized(call, 3, 4, 5), as_scalar(call[6])),
                         as_scalar(call[7]));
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
      {"com.microsoft.QuantizeLinear", 1, quantize_linear},
  };
}

}  // namespace onnxfix
