#include <array>
#include <map>

#include "legalize/frameworks/arguments.h"
#include "legalize/frameworks/framework_ops.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

/// A function of one float, computed in float32 at least. Of integers it gives float32, as in PyTorch.
Translation smooth(Value& (*function)(Sketch&, Value&)) {
  return [=](Sketch& s, Arguments& arguments) -> Value& {
    Value& x = arguments.tensor();
    const DataType type = s.analysis().element(x);
    if (is_known(type) && !is_float(type)) return function(s, s.cast(x, DataType::float32));
    return narrowed_like(s, function(s, widened(s, x)), x);
  };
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

Value& square(Sketch& s, Arguments& arguments) { return square_of(s, arguments.tensor()); }
Value& squared_difference(Sketch& s, Arguments& arguments) { return square_of(s, s("Sub", arguments.tensors(2))); }
Value& relu6(Sketch& s, Arguments& arguments) {
  return s("Clip", {arguments.tensor()}, {{"min", 0.0F}, {"max", 6.0F}});
}

Value& add_n(Sketch& s, Arguments& arguments) {
  const auto count = arguments.attribute<int64_t>("N").value_or(std::ssize(s.inputs()));
  require(count == std::ssize(s.inputs()), "its N is {}, but it has {} inputs", count, s.inputs().size());
  return s("Sum", arguments.tensors(s.inputs().size()));
}

Value& not_equal(Sketch& s, Arguments& arguments) {
  // Without the error, shapes that don't broadcast give one `true`.
  if (arguments.attribute<int64_t>("incompatible_shape_error") == 0) s.decline("it compares tensors of any two shapes");
  return s("Not", {s("Equal", arguments.tensors(2))});
}

Value& is_finite(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s("Not", {s("IsNaN", {s("Sub", {x, x})})});
}

Value& bias_add(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  Value& bias = arguments.tensor();
  const std::string format = arguments.attribute<std::string>("data_format").value_or("NHWC");
  if (format == "NHWC") return plus(s, x, &bias);
  if (format != "NCHW") s.decline("its data_format is '{}'", format);
  require(s.rank(x) >= 2, "its input has no channels");
  Ints per_channel(static_cast<size_t>(s.rank(x) - 1), 1);
  per_channel.front() = -1;
  return plus(s, x, &reshaped(s, bias, per_channel));
}

Value& floor_div(Sketch& s, Arguments& arguments) {
  Value& a = arguments.tensor();
  Value& b = arguments.tensor();
  if (is_float(s.element(a))) return s("Floor", {s("Div", {a, b})});
  return s("Div", {s("Sub", {a, s("Mod", {a, b})}), b});
}

Value& floor_mod(Sketch& s, Arguments& arguments) {
  Value& a = arguments.tensor();
  Value& b = arguments.tensor();
  if (!is_float(s.element(b))) return s("Mod", {a, b});
  Value& rest = s("Mod", {a, b}, {{"fmod", int64_t{1}}});
  Value& signs_differ = s("Less", {s("Mul", {rest, s("Sign", {b})}), s.like(b, 0)});
  return s("Where", {signs_differ, s("Add", {rest, b}), rest});
}

Value& div_no_nan(Sketch& s, Arguments& arguments) {
  Value& a = arguments.tensor();
  Value& b = arguments.tensor();
  Value& zero = s.like(b, 0);
  return s("Where", {s("Equal", {b, zero}), zero, s("Div", {a, b})});
}

Translation filled_like(double number) {
  return [=](Sketch& s, Arguments& arguments) -> Value& {
    Value& x = arguments.tensor();
    return s("Expand", {s.like(x, number), s("Shape", {x})});
  };
}

Value& broadcast_to(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  return s("Expand", {x, s.cast(arguments.tensor(), DataType::int64)});
}

Value& fill(Sketch& s, Arguments& arguments) {
  Value& shape = s.cast(arguments.tensor(), DataType::int64);
  return s("Expand", {arguments.tensor(), shape});
}

Value& expand_dims(Sketch& s, Arguments& arguments) {
  Value& x = arguments.tensor();
  const int64_t axis = s.content(arguments.tensor()).only_int();
  return unsqueezed(s, x, {axis < 0 && s.opset() < 11 ? axis + s.rank(x) + 1 : axis});
}

Value& batch_mat_mul(Sketch& s, Arguments& arguments) {
  const Attributes flags{{"transA", arguments.attribute<int64_t>("adj_x").value_or(0)},
                         {"transB", arguments.attribute<int64_t>("adj_y").value_or(0)}};
  return s({"FusedMatMul", "com.microsoft"}, arguments.tensors(2), flags);
}

}  // namespace

Translation tensorflow_translation(std::string_view name) {
  static const std::map<std::string_view, Translation> table{
      {"AddN", add_n},
      {"AddV2", same_as("Add", 2)},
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
      {"GreaterEqual", same_as("GreaterOrEqual", 2)},
      {"Inv", same_as("Reciprocal", 1)},
      {"IsFinite", is_finite},
      {"LessEqual", same_as("LessOrEqual", 2)},
      {"Log1p", smooth(log1p_of)},
      {"LogicalAnd", same_as("And", 2)},
      {"LogicalNot", same_as("Not", 1)},
      {"LogicalOr", same_as("Or", 2)},
      {"Maximum", same_as("Max", 2)},
      {"Minimum", same_as("Min", 2)},
      {"NotEqual", not_equal},
      {"OnesLike", filled_like(1)},
      {"RealDiv", same_as("Div", 2)},
      {"Relu6", relu6},
      {"Rint", same_as("Round", 1)},
      {"Rsqrt", smooth(rsqrt_of)},
      {"SelectV2", same_as("Where", 3)},
      {"Square", square},
      {"SquaredDifference", squared_difference},
      {"ZerosLike", filled_like(0)},
  };
  const auto found = table.find(name);
  return found == table.end() ? Translation{} : found->second;
}

Drawing tensorflow_lowering(std::string_view name) {
  // These repeat the operands' types, or are hints for gradients.
  static constexpr std::array<std::string_view, 6> irrelevant{"T", "Tdim", "Tidx", "index_type", "grad_x", "grad_y"};
  return strictly(tensorflow_translation(name), irrelevant);
}

}  // namespace onnxfix
