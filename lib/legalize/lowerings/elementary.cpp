// Basic ops, for runtimes that lack them or lack them for some type.

#include <numbers>

#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

/// π/2 as a sum. The first two parts have so few digits that a whole multiple of them is exact.
std::array<double, 3> parts_of_right_angle(DataType type) {
  if (type == DataType::float64) return {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2e037073p-69};
  return {0x1.92p0, 0x1.fb4p-12, 0x1.4442d2p-24};
}

/// The sine of the distance to the nearest zero, which is an odd multiple of π/2. Unlike sin(x + π/2) or
/// 1 - 2 sin²(x/2), that keeps all its digits near the zero, where Tan divides by it.
Value& cosine(Sketch& s, Value& x) {
  Value& half_turns = s("Round", {s("Sub", {times(s, x, std::numbers::inv_pi), s.like(x, 0.5)})});
  Value& multiple = s("Add", {times(s, half_turns, 2), s.like(x, 1)});
  Value* distance = &s("Neg", {x});
  for (const double part : parts_of_right_angle(s.element(x))) distance = &plus(s, times(s, multiple, part), distance);
  Value& sign = s("Sin", {times(s, multiple, std::numbers::pi / 2)});
  return s("Mul", {s("Sin", {distance}), sign});
}

Operands cos(Sketch& s) { return {narrowed_like(s, cosine(s, widened(s, s.input(0))), s.input(0))}; }

Operands tan(Sketch& s) {
  Value& x = widened(s, s.input(0));
  return {narrowed_like(s, s("Div", {s("Sin", {x}), cosine(s, x)}), s.input(0))};
}

/// Exp(x) overflows a little before half of it does, so it is taken in two factors.
Value& hyperbolic_cosine(Sketch& s, Value& x) {
  Value& root = s("Exp", {times(s, s("Abs", {x}), 0.5)});
  Value& half = s("Mul", {times(s, root, 0.5), root});
  return s("Add", {half, s("Div", {s.like(x, 0.25), half})});
}

Operands cosh(Sketch& s) { return {narrowed_like(s, hyperbolic_cosine(s, widened(s, s.input(0))), s.input(0))}; }

/// The difference of the two exponentials would be all rounding error near 0.
Operands sinh(Sketch& s) {
  Value& x = widened(s, s.input(0));
  return {narrowed_like(s, s("Mul", {s("Tanh", {x}), hyperbolic_cosine(s, x)}), s.input(0))};
}

Value& total(Sketch& s) {
  Value* sum = nullptr;
  for (size_t i = 0; i < std::max<size_t>(s.inputs().size(), 1); ++i) sum = &plus(s, widened(s, s.input(i)), sum);
  return *sum;
}

Operands sum(Sketch& s) { return {narrowed_like(s, total(s), s.input(0))}; }

Operands mean(Sketch& s) {
  Value& all = total(s);
  return {narrowed_like(s, s("Div", {all, s.like(all, static_cast<double>(s.inputs().size()))}), s.input(0))};
}

Value& over_space(Sketch& s, const char* reduction, Value& x) {
  if (s.rank(x) < 3) s.decline("its input has no spatial axis");
  const Ints axes = counting(2, s.rank(x));
  return s(reduction, {x}, {{"axes", axes}});
}

Operands global_average_pool(Sketch& s) { return {over_space(s, "ReduceMean", s.input(0))}; }
Operands global_max_pool(Sketch& s) { return {over_space(s, "ReduceMax", s.input(0))}; }

Operands global_lp_pool(Sketch& s) {
  const auto p = s.attributes.get<float>("p", 2);
  if (p == 1 || p == 2) return {over_space(s, p == 1 ? "ReduceL1" : "ReduceL2", s.input(0))};
  Value& x = widened(s, s.input(0));
  Value& sums = over_space(s, "ReduceSum", s("Pow", {s("Abs", {x}), s.like(x, p)}));
  return {narrowed_like(s, s("Pow", {sums, s.like(x, 1.0 / p)}), s.input(0))};
}

Operands instance_normalization(Sketch& s) {
  Value& x = widened(s, s.input(0));
  Value& centered = s("Sub", {x, over_space(s, "ReduceMean", x)});
  Value& variance = over_space(s, "ReduceMean", s("Mul", {centered, centered}));
  Value& deviation = s("Sqrt", {s("Add", {variance, s.like(x, s.attributes.get<float>("epsilon", 1e-5F))})});
  Ints per_channel(static_cast<size_t>(s.rank(x) - 1), 1);
  per_channel.front() = -1;
  const auto parameter = [&](size_t index) { return &reshaped(s, widened(s, s.input(index)), per_channel); };
  return {
      narrowed_like(s, plus(s, s("Mul", {s("Div", {centered, deviation}), parameter(1)}), parameter(2)), s.input(0))};
}

Operands gemm(Sketch& s) {
  const auto matrix = [&](size_t index, const char* flag) {
    return s.attributes.flag(flag) ? &transposed(s, s.input(index), {1, 0}) : &s.input(index);
  };
  const auto factor = [&](const char* name) {
    const auto number = s.attributes.get<float>(name, 1);
    if (number != 1 && !is_float(s.element(s.input(0)))) s.decline("it scales integers by {}", number);
    return number;
  };
  Value& product = times(s, s("MatMul", {matrix(0, "transA"), matrix(1, "transB")}), factor("alpha"));
  const bool adds = s.optional_input(2) && s.attributes.get<float>("beta", 1) != 0;
  return {plus(s, product, adds ? &times(s, s.input(2), factor("beta")) : nullptr)};
}

}  // namespace

Lowerings elementary_lowerings() {
  return {
      {"Cos", cos},
      {"Cosh", cosh},
      {"Gemm", gemm},
      {"GlobalAveragePool", global_average_pool},
      {"GlobalLpPool", global_lp_pool},
      {"GlobalMaxPool", global_max_pool},
      {"InstanceNormalization", instance_normalization},
      {"Mean", mean},
      {"Sinh", sinh},
      {"Sum", sum},
      {"Tan", tan},
  };
}

}  // namespace onnxfix
