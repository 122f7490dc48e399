// The ops that onnxruntime's quantizer writes beside the standard's.

#include "exec/arithmetic.h"
#include "exec/kernel_table.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/nn/quantized.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

Outputs mat_mul_integer_to_float(const Call& call) {
  return cast(plus_bias(scaled_product(quantized(call, 0, 2, 4), quantized(call, 1, 3, 5)), call.optional(6)),
              call[2].type());
}

Outputs dynamic_quantize_mat_mul(const Call& call) {
  return plus_bias(scaled_product(quantize_dynamically(call[0]), quantized(call, 1, 2, 3)), call.optional(4));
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

/// Bytes with the numbers that are packed along their last axis spread out, one in each.
Tensor unpacked(const Tensor& bytes, int64_t bits) {
  require(bits == 2 || bits == 4 || bits == 8, "numbers of {} bits can't be packed", bits);
  Shape shape = bytes.shape();
  shape.at(shape.size() - 1) *= 8 / bits;
  Tensor numbers = Tensor::uninitialized(DataType::uint8, shape);
  const uint8_t* packed = bytes.values<uint8_t>().data();
  for (int64_t i = 0; uint8_t& number : numbers.mutable_values<uint8_t>()) {
    number = static_cast<uint8_t>(packed_number(packed, i++, bits));
  }
  return numbers;
}

/// Gathers first, so that only the wanted rows of a large embedding are dequantized.
Outputs gather_block_quantized(const Call& call) {
  const Attributes& attributes = call.attributes;
  const auto gather_axis =
      static_cast<int64_t>(normalize_axis(attributes.get<int64_t>("gather_axis", 0), call[0].rank()));
  const auto axis = static_cast<int64_t>(normalize_axis(attributes.get<int64_t>("quantize_axis", 1), call[0].rank()));
  if (axis == gather_axis) throw Unsupported("gathering along the axis of the blocks is not supported");
  const int64_t bits = attributes.get<int64_t>("bits", 4), block_size = attributes.get<int64_t>("block_size", 128);
  const bool is_packed = call[0].type() == DataType::uint8;
  const auto rows = [&](size_t input) { return take(call[input], gather_axis, call[1].reshaped({call[1].size()})); };
  const Tensor values = is_packed ? unpacked(rows(0), bits) : rows(0), scales = floats(rows(2));
  const Tensor zeros = !call.has(3) ? Tensor::scalar(is_packed ? 1 << (bits - 1) : 0)
                       : is_packed  ? slice(unpacked(rows(3), bits), -1, 0, scales.dim(-1))
                                    : rows(3);
  const Tensor centered = subtract(floats(values), spread(floats(zeros), values, axis, call.has(3) ? block_size : 0));
  Shape shape = values.shape();
  shape.insert_range(shape.erase(shape.begin() + gather_axis), call[1].shape());
  return cast(multiply(centered, spread(scales, values, axis, block_size)), call[2].type()).reshaped(shape);
}

/// What the input at `index` stands for, by the scale and the zero point that follow it.
Tensor real_input(const Call& call, size_t index) {
  const auto [values, scale, zero] = quantized(call, index, index + 1, index + 2);
  return dequantize({values, as_scalar(scale), as_scalar(zero)});
}

/// Quantized by the scale at `index` and the zero point that follows it.
Tensor quantized_output(const Tensor& y, const Call& call, size_t index, DataType type) {
  return round_and_shift(divide(y, as_scalar(call[index])), as_scalar(zero_point(call, index + 1, type)));
}

/// A standard op between a dequantization and a quantization.
Outputs q_linear_unary(const Call& call, const OpName& op) {
  const Tensor x = real_input(call, 0);
  const bool channels_last = call.attributes.flag("channels_last");
  Ints to_first = axis_range(0, x.rank()), to_last = to_first;
  if (channels_last && x.rank() > 2) {
    std::rotate(to_first.begin() + 1, to_first.end() - 1, to_first.end());
    std::rotate(to_last.begin() + 1, to_last.begin() + 2, to_last.end());
  }
  const Tensor y = apply_op(call, op, {transpose(x, to_first)}, call.attributes);
  return quantized_output(transpose(y, to_last), call, 3, call[0].type());
}

Outputs q_linear_softmax(const Call& call) {
  const Kernel softmax = find_kernel("Softmax", call.attributes.get<int64_t>("opset"))->kernel;
  const std::vector<Datum> x{real_input(call, 0)};
  const Attributes axis{{"axis", call.attributes.get<int64_t>("axis", -1)}};
  return quantized_output(softmax({call.node, axis, x}).front().tensor(), call, 3, call[0].type());
}

Outputs q_linear_binary(const Call& call, const OpName& op) {
  return quantized_output(apply_op(call, op, {real_input(call, 0), real_input(call, 3)}), call, 6, call[0].type());
}

Outputs q_linear_concat(const Call& call) {
  std::vector<Tensor> parts;
  for (size_t index = 2; index < call.inputs.size(); index += 3) parts.push_back(real_input(call, index));
  return quantized_output(concat(parts, call.attributes.get<int64_t>("axis")), call, 0, call[1].type());
}

Outputs q_gemm(const Call& call) {
  Quantized a = quantized(call, 0, 1, 2), b = quantized(call, 3, 4, 5);
  a.values = transpose(a.values, call.attributes.flag("transA") ? Ints{1, 0} : Ints{0, 1});
  b.values = transpose(b.values, call.attributes.flag("transB") ? Ints{1, 0} : Ints{0, 1});
  Tensor sums = integer_product(a.values, as_scalar(a.zero_point), b.values, b.zero_point);
  if (call.has(6)) sums = add(sums, expect_broadcast(call[6], sums.shape()));
  const Tensor scale = multiply(as_scalar(a.scale), Tensor::scalar(call.attributes.get<float>("alpha", 1)));
  const Tensor y = multiply(floats(sums), multiply(scale, spread(b.scale, sums, 1)));
  return call.has(8) ? quantized_output(y, call, 7, call[8].type()) : y;
}

}  // namespace

KernelTable microsoft_quantization_kernels() {
  return {
      {"com.microsoft.DynamicQuantizeMatMul", 1, dynamic_quantize_mat_mul},
      {"com.microsoft.GatherBlockQuantized", 1, gather_block_quantized},
      {"com.microsoft.MatMulIntegerToFloat", 1, mat_mul_integer_to_float},
      {"com.microsoft.MatMulNBits", 1, mat_mul_n_bits},
      {"com.microsoft.QGemm", 1, q_gemm},
      {"com.microsoft.QLinearAdd", 1, [](const Call& call) { return q_linear_binary(call, "Add"); }},
      {"com.microsoft.QLinearAveragePool", 1, [](const Call& call) { return q_linear_unary(call, "AveragePool"); }},
      {"com.microsoft.QLinearConcat", 1, q_linear_concat},
      {"com.microsoft.QLinearGlobalAveragePool", 1,
       [](const Call& call) { return q_linear_unary(call, "GlobalAveragePool"); }},
      {"com.microsoft.QLinearLeakyRelu", 1, [](const Call& call) { return q_linear_unary(call, "LeakyRelu"); }},
      {"com.microsoft.QLinearMul", 1, [](const Call& call) { return q_linear_binary(call, "Mul"); }},
      {"com.microsoft.QLinearSigmoid", 1, [](const Call& call) { return q_linear_unary(call, "Sigmoid"); }},
      {"com.microsoft.QLinearSoftmax", 1, q_linear_softmax},
  };
}

}  // namespace onnxfix
