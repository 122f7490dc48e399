// What onnxruntime's quantizer writes beside the standard's ops.

#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The zero point at `index`, which may be omitted.
Value& zero_point(Sketch& s, size_t index, const Value& numbers) {
  return s.optional_input(index) ? s.input(index) : s.scalar(s.element(numbers), 0);
}

/// What the input at `index` stands for, by the scale and the zero point that follow it.
Value& real_input(Sketch& s, size_t index) {
  return s("DequantizeLinear", {s.input(index), s.input(index + 1), zero_point(s, index + 2, s.input(index))});
}

Value& quantized(Sketch& s, Value& y, size_t scale, const Value& example) {
  return s("QuantizeLinear", {y, s.input(scale), zero_point(s, scale + 1, example)});
}

/// "QLinearAdd" is Add between a dequantization and a quantization.
OpName standard_op(const Sketch& s) { return s.original.op().type.substr(std::string_view("QLinear").size()); }

Operands q_linear_unary(Sketch& s) {
  Attributes attributes = s.attributes;
  attributes.erase("channels_last");
  Value& x = real_input(s, 0);
  if (!s.attributes.flag("channels_last")) return {quantized(s, s(standard_op(s), {x}, attributes), 3, s.input(0))};
  require(s.rank(x) > 2, "its input has no spatial axis");
  Ints to_first = counting(0, s.rank(x));
  Ints to_last = to_first;
  std::rotate(to_first.begin() + 1, to_first.end() - 1, to_first.end());
  std::rotate(to_last.begin() + 1, to_last.begin() + 2, to_last.end());
  Value& y = transposed(s, s(standard_op(s), {transposed(s, x, to_first)}, attributes), to_last);
  return {quantized(s, y, 3, s.input(0))};
}

Operands q_linear_binary(Sketch& s) {
  return {quantized(s, s(standard_op(s), {real_input(s, 0), real_input(s, 3)}), 6, s.input(0))};
}

Operands q_linear_concat(Sketch& s) {
  Operands parts;
  for (size_t index = 2; index < s.inputs().size(); index += 3) parts.emplace_back(real_input(s, index));
  return {quantized(s, concatenated(s, parts, s.attributes.get<int64_t>("axis")), 0, s.input(1))};
}

/// The same op in the default domain, where it has no axis before opset 13.
Operands standard_twin(Sketch& s) {
  const bool per_tensor = s.analysis().type(s.input(1)).static_shape().transform(element_count) == 1;
  if (!per_tensor && s.opset() < 13) s.decline("it has a scale for each channel, which takes opset 13");
  return {s(s.original.op().type, {s.inputs().begin(), s.inputs().end()}, per_tensor ? Attributes{} : s.attributes)};
}

Value& integer_product(Sketch& s, Value& a, Value& b, Value* a_zero, Value* b_zero) {
  return s("MatMulInteger", {a, b, a_zero, b_zero});
}

Value& rescaled(Sketch& s, Value& sums, Value& a_scale, Value& b_scale) {
  return s("Mul", {s.cast(sums, float32), s("Mul", {widened(s, a_scale), widened(s, b_scale)})});
}

Operands mat_mul_integer_to_float(Sketch& s) {
  Value& sums = integer_product(s, s.input(0), s.input(1), s.optional_input(4), s.optional_input(5));
  return {plus(s, narrowed_like(s, rescaled(s, sums, s.input(2), s.input(3)), s.input(2)), s.optional_input(6))};
}

Operands dynamic_quantize_mat_mul(Sketch& s) {
  const Node& a = s.node("DynamicQuantizeLinear", {s.input(0)}, {}, 3);
  Value& sums = integer_product(s, *a.output(0), s.input(1), a.output(2), s.optional_input(3));
  return {plus(s, rescaled(s, sums, *a.output(1), s.input(2)), s.optional_input(4))};
}

Operands q_gemm(Sketch& s) {
  const auto matrix = [&](size_t index, const char* flag) -> Value& {
    return s.attributes.flag(flag) ? transposed(s, s.input(index), {1, 0}) : s.input(index);
  };
  Value& a = matrix(0, "transA");
  Value& sums = plus(s, integer_product(s, a, matrix(3, "transB"), &s.input(2), &s.input(5)), s.optional_input(6));
  Value& y = rescaled(s, sums, times(s, s.input(1), s.attributes.get<float>("alpha", 1)), s.input(4));
  return {s.optional_input(8) ? quantized(s, y, 7, s.input(8)) : y};
}

/// The numbers of `bits` bits in each of `rows` rows of bytes, low bits first, as floats.
Value& unpacked(Sketch& s, Value& bytes, int64_t rows, int64_t bits) {
  Floats shifts;
  for (int64_t bit = 0; bit < 8; bit += bits) shifts.push_back(1.0F / static_cast<float>(1 << bit));
  Value& numbers = s.cast(reshaped(s, bytes, {rows, -1, 1}), float32);
  Value& shifted = s("Floor", {s("Mul", {numbers, s.constant(Tensor::list(shifts))})});
  const double modulus = 1 << bits;
  return reshaped(s, s("Sub", {shifted, times(s, s("Floor", {times(s, shifted, 1 / modulus)}), modulus)}), {rows, -1});
}

/// A matrix of `rows` by `columns`, packed in blocks that have a scale (input 2) and a zero point (input 3) each.
/// It stays packed in the file. A runtime unpacks it once, when it folds constants.
Value& unpacked_blocks(Sketch& s, Value& packed, int64_t rows, int64_t columns, int64_t block_size) {
  const auto bits = s.attributes.get<int64_t>("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8) s.decline("its weights have {} bits", bits);
  require(rows > 0 && columns > 0 && block_size > 0, "a size of its weights is not positive");
  const int64_t blocks = (columns - 1) / block_size + 1;
  Value* zeros = s.optional_input(3);
  if (zeros && s.element(*zeros) == uint8) zeros = &slice_of(s, unpacked(s, *zeros, rows, bits), 1, 0, blocks);
  zeros = zeros ? &reshaped(s, widened(s, *zeros), {rows, blocks, 1}) : &s.scalar(float32, 1 << (bits - 1));
  Value& numbers = s("Sub", {reshaped(s, unpacked(s, packed, rows, bits), {rows, blocks, block_size}), zeros});
  Value& reals = s("Mul", {numbers, reshaped(s, widened(s, s.input(2)), {rows, blocks, 1})});
  return narrowed_like(s, slice_of(s, reshaped(s, reals, {rows, -1}), 1, 0, columns), s.input(2));
}

Operands mat_mul_n_bits(Sketch& s) {
  if (s.optional_input(4)) s.decline("its weights are reordered by g_idx");
  Value& weights = unpacked_blocks(s, s.input(1), s.attributes.get<int64_t>("N"), s.attributes.get<int64_t>("K"),
                                   s.attributes.get<int64_t>("block_size"));
  return {plus(s, s("MatMul", {s.input(0), transposed(s, weights, {1, 0})}), s.optional_input(5))};
}

Operands gather_block_quantized(Sketch& s) {
  Value& table = s.input(0);
  const bool by_rows = s.attributes.get<int64_t>("gather_axis", 0) == 0 &&
                       s.axis(table, s.attributes.get<int64_t>("quantize_axis", 1)) == 1;
  if (s.element(table) != uint8 || s.rank(table) != 2 || !by_rows) s.decline("its table is not rows of packed bytes");
  const int64_t columns = s.size(table, 1) * (8 / std::max<int64_t>(s.attributes.get<int64_t>("bits", 4), 1));
  const auto block_size = s.attributes.get<int64_t>("block_size", 128);
  return {s("Gather", {unpacked_blocks(s, table, s.size(table, 0), columns, block_size), s.input(1)})};
}

Operands q_linear_softmax(Sketch& s) {
  Value& x = real_input(s, 0);
  const int64_t axis = s.axis(x, s.attributes.get<int64_t>("axis", -1)), last = s.rank(x) - 1;
  const auto softmax = [&](Value& rows, int64_t along) -> Value& { return s("Softmax", {rows}, {{"axis", along}}); };
  // Along the last axis, Softmax means the same at every opset.
  if (s.attributes.get<int64_t>("opset") < 13) {
    Value& rows = softmax(s("Flatten", {x}, {{"axis", axis}}), 1);
    return {quantized(s, reshaped_like(s, rows, x), 3, s.input(0))};
  }
  Value& swapped = softmax(swap_axes(s, x, axis, last, last + 1), last);
  return {quantized(s, swap_axes(s, swapped, axis, last, last + 1), 3, s.input(0))};
}

}  // namespace

Lowerings microsoft_quantization_lowerings() {
  return {
      {"com.microsoft.DequantizeLinear", standard_twin},
      {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_mat_mul},
      {"com.microsoft.GatherBlockQuantized", gather_block_quantized},
      {"com.microsoft.MatMulIntegerToFloat", mat_mul_integer_to_float},
      {"com.microsoft.MatMulNBits", mat_mul_n_bits},
      {"com.microsoft.QGemm", q_gemm},
      {"com.microsoft.QLinearAdd", q_linear_binary},
      {"com.microsoft.QLinearAveragePool", q_linear_unary},
      {"com.microsoft.QLinearConcat", q_linear_concat},
      {"com.microsoft.QLinearGlobalAveragePool", q_linear_unary},
      {"com.microsoft.QLinearLeakyRelu", q_linear_unary},
      {"com.microsoft.QLinearMul", q_linear_binary},
      {"com.microsoft.QLinearSigmoid", q_linear_unary},
      {"com.microsoft.QLinearSoftmax", q_linear_softmax},
      {"com.microsoft.QuantizeLinear", standard_twin},
  };
}

}  // namespace onnxfix
