#include <array>
#include <map>

#include "legalize/frameworks/framework_ops.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

/// A standard op under another name, with its result negated for `negation`.
Drawing renamed(const char* op, bool negation = false) {
  return [=](Sketch& s) -> Operands {
    Value& y = s(op, {s.inputs().begin(), s.inputs().end()});
    return {negation ? s("Not", {y}) : y};
  };
}

/// A function of one float, computed in float32 at least.
Drawing smooth(Value& (*function)(Sketch&, Value&)) {
  return [=](Sketch& s) { return Operands{narrowed_like(s, function(s, widened(s, s.input(0))), s.input(0))}; };
}

Value& square_of(Sketch& s, Value& x) { return s("Mul", {x, x}); }

/// 1 - erf(x) is all rounding error in the tail. There a Chebyshev fit (Numerical Recipes' erfcc) is good to 1.2e-7.
Value& erfc_of(Sketch& s, Value& x) {
  constexpr std::array fit{0.17087277,  -0.82215223, 1.48851587, -1.13520398, 0.27886807,
                           -0.18628806, 0.09678418,  0.37409196, 1.00002368,  -1.26551223};
  Value& one = s.like(x, 1);
  Value& t = s("Reciprocal", {s("Add", {times(s, s("Abs", {x}), 0.5), one})});
  Value* sum = nullptr;
  for (const double coefficient : fit) sum = &plus(s, s.like(x, coefficient), sum ? &s("Mul", {sum, t}) : nullptr);
  Value& tail = s("Mul", {t, s("Exp", {s("Sub", {sum, square_of(s, x)})})});
  return s("Where", {s("Greater", {x, one}), tail, s("Sub", {one, s("Erf", {x})})});
}

// These two keep their precision near 0, which is what they are for.
Value& expm1_of(Sketch& s, Value& x) {
  return s("Mul", {s("Tanh", {times(s, x, 0.5)}), s("Add", {s("Exp", {x}), s.like(x, 1)})});
}

Value& log1p_of(Sketch& s, Value& x) {
  Value& near_zero = times(s, s("Atanh", {s("Div", {x, s("Add", {x, s.like(x, 2)})})}), 2);
  return s("Where", {s("Less", {s("Abs", {x}), s.like(x, 0.5)}), near_zero, s("Log", {s("Add", {x, s.like(x, 1)})})});
}

Value& rsqrt_of(Sketch& s, Value& x) { return s("Reciprocal", {s("Sqrt", {x})}); }

Operands square(Sketch& s) { return {square_of(s, s.input(0))}; }
Operands squared_difference(Sketch& s) { return {square_of(s, s("Sub", {s.input(0), s.input(1)}))}; }
Operands relu6(Sketch& s) { return {s("Clip", {s.input(0)}, {{"min", 0.0F}, {"max", 6.0F}})}; }
Operands is_finite(Sketch& s) { return {s("Not", {s("IsNaN", {s("Sub", {s.input(0), s.input(0)})})})}; }

Operands bias_add(Sketch& s) {
  if (s.attributes.get<std::string>("data_format", "NHWC") != "NCHW") return {plus(s, s.input(0), &s.input(1))};
  require(s.rank(s.input(0)) >= 2, "its input has no channels");
  Ints per_channel(static_cast<size_t>(s.rank(s.input(0)) - 1), 1);
  per_channel.front() = -1;
  return {plus(s, s.input(0), &reshaped(s, s.input(1), per_channel))};
}

Operands floor_div(Sketch& s) {
  Value& a = s.input(0);
  Value& b = s.input(1);
  if (is_float(s.element(a))) return {s("Floor", {s("Div", {a, b})})};
  return {s("Div", {s("Sub", {a, s("Mod", {a, b})}), b})};
}

Operands floor_mod(Sketch& s) {
  Value& b = s.input(1);
  if (!is_float(s.element(b))) return {s("Mod", {s.input(0), b})};
  Value& rest = s("Mod", {s.input(0), b}, {{"fmod", int64_t{1}}});
  Value& signs_differ = s("Less", {s("Mul", {rest, s("Sign", {b})}), s.like(b, 0)});
  return {s("Where", {signs_differ, s("Add", {rest, b}), rest})};
}

Operands div_no_nan(Sketch& s) {
  Value& zero = s.like(s.input(1), 0);
  return {s("Where", {s("Equal", {s.input(1), zero}), zero, s("Div", {s.input(0), s.input(1)})})};
}

Drawing filled_like(double number) {
  return [=](Sketch& s) { return Operands{s("Expand", {s.like(s.input(0), number), s("Shape", {s.input(0)})})}; };
}

Operands broadcast_to(Sketch& s) { return {s("Expand", {s.input(0), s.cast(s.input(1), DataType::int64)})}; }
Operands fill(Sketch& s) { return {s("Expand", {s.input(1), s.cast(s.input(0), DataType::int64)})}; }

Operands expand_dims(Sketch& s) {
  const int64_t axis = s.content(s.input(1)).only_int();
  return {unsqueezed(s, s.input(0), {axis < 0 && s.opset() < 11 ? axis + s.rank(s.input(0)) + 1 : axis})};
}

Operands batch_mat_mul(Sketch& s) {
  const Attributes flags{{"transA", s.attributes.get<int64_t>("adj_x", 0)},
                         {"transB", s.attributes.get<int64_t>("adj_y", 0)}};
  return {s({"FusedMatMul", "com.microsoft"}, {s.input(0), s.input(1)}, flags)};
}

}  // namespace

Drawing tensorflow_lowering(std::string_view name) {
  static const std::map<std::string_view, Drawing> table{
      {"AddN", renamed("Sum")},
      {"AddV2", renamed("Add")},
      {"BatchMatMul", batch_mat_mul},
      {"BatchMatMulV2", batch_mat_mul},
      {"BiasAdd", bias_add},
      {"BroadcastTo", broadcast_to},
      {"DivNoNan", div_no_nan},
      {"Erfc", smooth(erfc_of)},
      {"ExpandDims", expand_dims},
      {"Expm1", smooth(expm1_of)},
      {"Fill", fill},
      {"FloorDiv", floor_div},
      {"FloorMod", floor_mod},
      {"GreaterEqual", renamed("GreaterOrEqual")},
      {"Inv", renamed("Reciprocal")},
      {"IsFinite", is_finite},
      {"LessEqual", renamed("LessOrEqual")},
      {"Log1p", smooth(log1p_of)},
      {"LogicalAnd", renamed("And")},
      {"LogicalNot", renamed("Not")},
      {"LogicalOr", renamed("Or")},
      {"Maximum", renamed("Max")},
      {"Minimum", renamed("Min")},
      {"NotEqual", renamed("Equal", true)},
      {"OnesLike", filled_like(1)},
      {"RealDiv", renamed("Div")},
      {"Relu6", relu6},
      {"Rint", renamed("Round")},
      {"Rsqrt", smooth(rsqrt_of)},
      {"SelectV2", renamed("Where")},
      {"Square", square},
      {"SquaredDifference", squared_difference},
      {"ZerosLike", filled_like(0)},
  };
  const auto found = table.find(name);
  return found == table.end() ? Drawing{} : found->second;
}

}  // namespace onnxfix
