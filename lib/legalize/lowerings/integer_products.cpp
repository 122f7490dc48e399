// Products and convolutions of 8-bit integers, computed in floats that are wide enough to hold every sum exactly.

#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

using enum DataType;

/// The inputs of one factor. The Integer ops have no scales.
struct QuantizedFactor {
  Value& integers;
  Value* zero_point;
  Value* scale = nullptr;
};

bool is_convolution(const Sketch& s) { return s.original.op().type.contains("Conv"); }

/// A scale, a zero point or a bias as a float. A list runs along the axis that has `later_axes` behind it.
Value& along_axis_as(Sketch& s, Value& parameter, int64_t later_axes, DataType type) {
  Value& numbers = precomputed(s, s.cast(parameter, type));
  if (s.rank(numbers) != 1 || later_axes == 0) return numbers;
  Ints shape(static_cast<size_t>(later_axes + 1), 1);
  shape.front() = -1;
  return in_shape(s, numbers, shape);
}

Value& centered_factor(Sketch& s, const QuantizedFactor& factor, int64_t later_axes, DataType type) {
  if (!is_integer(s.element(factor.integers))) s.decline("its operands are no integers");
  Value* numbers = &s.cast(factor.integers, type);
  if (factor.zero_point) numbers = &s("Sub", {numbers, along_axis_as(s, *factor.zero_point, later_axes, type)});
  return precomputed(s, *numbers);
}

/// The parameters of a matrix product's left factor run along its rows.
int64_t axes_behind_left_parameters(Sketch& s, const QuantizedFactor& left) {
  return !is_convolution(s) && s.rank(left.integers) > 1 ? 1 : 0;
}

/// Whether no sum can get beyond the 24 bits of a float32. The right factor is usually a weight, which tells more.
bool sums_fit_float32(Sketch& s, Value& right) {
  constexpr double largest_factor = 255, largest_exact = 1 << 24;
  const int64_t rank = s.rank(right);
  const Ints summed = is_convolution(s) ? counting(1, rank) : Ints{std::max<int64_t>(rank - 2, 0)};
  double worst = largest_factor;
  if (right.is_stored()) {
    Value& sums = s("ReduceSum", {s("Abs", {right})}, {{"axes", summed}});
    worst = s.content(precomputed(s, s("ReduceMax", {sums}))).only_double();
  } else {
    for (const int64_t axis : summed)
      worst *= static_cast<double>(s.analysis().type(right).size(axis).value_or(slice_end));
  }
  return worst * largest_factor <= largest_exact;
}

Value& exact_sums(Sketch& s, const QuantizedFactor& left, const QuantizedFactor& right) {
  const int64_t behind_right = is_convolution(s) ? s.rank(right.integers) - 1 : 0;
  const DataType type = sums_fit_float32(s, centered_factor(s, right, behind_right, float32)) ? float32 : float64;
  const Operands factors{centered_factor(s, left, axes_behind_left_parameters(s, left), type),
                         centered_factor(s, right, behind_right, type)};
  return s(is_convolution(s) ? "Conv" : "MatMul", factors, s.attributes);
}

Operands integer_product(Sketch& s) {
  return {s.cast(exact_sums(s, {s.input(0), s.optional_input(2)}, {s.input(1), s.optional_input(3)}), int32)};
}

Operands rescaled_product(Sketch& s) {
  const QuantizedFactor left{s.input(0), &s.input(2), &s.input(1)}, right{s.input(3), &s.input(5), &s.input(4)};
  if (s.element(*left.scale) != float32) s.decline("its scales aren't float32");
  Value& sums = exact_sums(s, left, right);
  const int64_t behind_channels = is_convolution(s) ? s.rank(sums) - 2 : 0;
  Value* bias = s.optional_input(8) ? &along_axis_as(s, s.input(8), behind_channels, s.element(sums)) : nullptr;
  Value& scales = s("Mul", {along_axis_as(s, *left.scale, axes_behind_left_parameters(s, left), float32),
                            along_axis_as(s, *right.scale, behind_channels, float32)});
  Value& factor = precomputed(s, s("Div", {scales, s.input(6)}));
  Value& steps = s("Mul", {s.cast(plus(s, sums, bias), float32), factor});
  return {s("QuantizeLinear", {steps, s.scalar(float32, 1), in_shape(s, s.input(7), {})})};
}

}  // namespace

Lowerings integer_products_lowerings() {
  return {
      {"ConvInteger", integer_product},
      {"MatMulInteger", integer_product},
      {"QLinearConv", rescaled_product},
      {"QLinearMatMul", rescaled_product},
  };
}

}  // namespace onnxfix
