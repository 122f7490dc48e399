// Elementwise ops that older opsets lack, or have only for fewer types.

#include <cmath>

#include "legalize/idioms.h"

namespace onnxfix {
namespace {

using enum DataType;

Value& is_number(Sketch& s, Value& x) {
  return s("Or", {s("Less", {x, s.like(x, HUGE_VAL)}), s("Greater", {x, s.like(x, 0)})});
}

Operands is_nan(Sketch& s) { return {s("Not", {is_number(s, s.input(0))})}; }

Operands equal(Sketch& s) {
  Value &a = s.input(0), &b = s.input(1);
  Value& same = s("Not", {s("Or", {s("Less", {a, b}), s("Greater", {a, b})})});
  if (!is_float(s.element(a))) return {same};
  return {s("And", {same, s("And", {is_number(s, a), is_number(s, b)})})};
}

Operands is_inf(Sketch& s) {
  const bool is_double = s.element(s.input(0)) == float64;
  Value& x = s.cast(s.input(0), is_double ? float64 : float32);
  const double largest = is_double ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  const auto limit = [&](std::string_view option) { return s.attributes.flag(option, true) ? largest : HUGE_VAL; };
  return {s("Or", {s("Greater", {x, s.like(x, limit("detect_positive"))}),
                   s("Less", {x, s.like(x, -limit("detect_negative"))})})};
}

Operands sign(Sketch& s) {
  const DataType type = s.element(s.input(0));
  Value& x = s.cast(s.input(0), is_float(type) ? type : float32);
  Value& positive = s.cast(s("Greater", {x, s.like(x, 0)}), s.element(x));
  Value& negative = s.cast(s("Less", {x, s.like(x, 0)}), s.element(x));
  // Clamping to 0 keeps only a NaN.
  Value& nan = s("Clip", {x}, {{"min", 0.0F}, {"max", 0.0F}});
  return {s.cast(s("Add", {s("Sub", {positive, negative}), nan}), type)};
}

template <bool largest>
Operands extreme(Sketch& s) {
  if (is_float(s.element(s.input(0)))) s.decline("comparing would lose a NaN");
  Value* result = &s.input(0);
  for (size_t i = 1; i < s.inputs().size(); ++i) {
    Value& wins = s(largest ? "Greater" : "Less", {s.input(i), result});
    result = &s("Where", {wins, s.input(i), result});
  }
  return {result};
}

Operands clip(Sketch& s) {
  Value* x = &s.input(0);
  for (const auto& [index, name, op] : {std::tuple{1, "min", "Max"}, std::tuple{2, "max", "Min"}}) {
    Value* bound = s.optional_input(index);
    if (s.attributes.has(name)) bound = &s.like(s.input(0), s.attributes.get<float>(name));
    if (bound) x = &s(op, {x, bound});
  }
  return {x};
}

Value& power_in_floats(Sketch& s) {
  const DataType base = s.element(s.input(0)), exponent = s.element(s.input(1));
  const DataType common = !is_float(base) || base == float64 || exponent == float64 ? float64 : float32;
  return s.cast(s("Pow", {s.cast(s.input(0), common), s.cast(s.input(1), common)}), base);
}

/// onnxruntime multiplies out the squares and cubes of integers, where a double would drop the digits above 2^53.
Operands pow_in_one_type(Sketch& s) {
  Value &x = s.input(0), &exponent = s.input(1);
  if (is_float(s.element(x)) && s.element(x) == s.element(exponent)) s.decline("there is no simpler op for it");
  if (!is_integer(s.element(x)) || !is_integer(s.element(exponent))) return {power_in_floats(s)};

  Value& square = s("Mul", {x, x});
  Value& cube = s("Mul", {square, x});
  const auto known = s.analysis().constant(exponent);
  if (known && known->size() == 1 && known->rank() <= s.analysis().type(x).rank().value_or(0)) {
    return {known->only_int() == 2 ? square : known->only_int() == 3 ? cube : power_in_floats(s)};
  }
  const auto is = [&](double number) { return &s("Equal", {s.cast(exponent, int64), s.scalar(int64, number)}); };
  return {s("Where", {is(2), square, s("Where", {is(3), cube, power_in_floats(s)})})};
}

/// A half goes to the even neighbour.
Operands round_to_even(Sketch& s) {
  Value& x = s.input(0);
  Value& half = s.like(x, 0.5);
  Value& below = s("Floor", {x});
  Value& rest = s("Sub", {x, below});
  Value& halved = s("Mul", {below, half});
  Value& is_odd = s("Greater", {halved, s("Floor", {halved})});
  Value& up = s("Or", {s("Greater", {rest, half}), s("And", {is_odd, s("Not", {s("Less", {rest, half})})})});
  return {s("Add", {below, s.cast(up, s.element(x))})};
}

Operands integer_mod(Sketch& s) {
  const DataType type = s.element(s.input(0));
  if (!is_integer(type)) s.decline("the remainder of floats would not be exact");
  Value &a = s.input(0), &b = s.input(1);
  Value& rest = s("Sub", {a, s("Mul", {s("Div", {a, b}), b})});
  if (s.attributes.flag("fmod") || is_unsigned(type)) return {rest};
  Value& signs_differ = s("Less", {s("Mul", {s.cast(rest, float32), s.cast(b, float32)}), s.scalar(float32, 0)});
  return {s("Add", {rest, s("Mul", {b, s.cast(signs_differ, type)})})};
}

/// The bits that two int64 have in common, from `first` on, with each bit on a new axis.
Value& common_bits(Sketch& s, Value& a, Value& b, int first, int count) {
  Ints powers;
  for (int bit = 0; bit < count; ++bit) powers.push_back(int64_t{1} << bit);
  Value& weights = s.ints(powers);
  Value& unit = s.scalar(int64, std::exp2(first));
  const auto bits = [&](Value& x) -> Value& {
    Value& shifted = s("Div", {s("Sub", {x, s("Mod", {x, unit})}), unit});
    Value& word = s("Unsqueeze", {s("Mod", {shifted, s.scalar(int64, std::exp2(count))})}, {{"axes", Ints{-1}}});
    return s("Mod", {s("Div", {word, weights}), s.scalar(int64, 2)});
  };
  Value& both = s("Mul", {bits(a), bits(b)});
  const auto a_rank = s.analysis().type(a).rank(), b_rank = s.analysis().type(b).rank();
  // On an empty tensor, onnxruntime's ReduceSum ignores an axis that is counted from the end.
  if (!a_rank || !b_rank) {
    Value& column = s("MatMul", {both, s.constant(Tensor::of({count, 1}, powers))});
    return s("Mul", {s("Squeeze", {column}, {{"axes", Ints{-1}}}), unit});
  }
  const Ints last{std::max(*a_rank, *b_rank)};
  return s("Mul", {s("ReduceSum", {s("Mul", {both, weights})}, {{"axes", last}, {"keepdims", 0}}), unit});
}

/// A sum counts the common bits twice, "or" once, and "xor" not at all.
Operands bitwise(Sketch& s) {
  allow_negative_axes(s);
  const DataType type = s.element(s.input(0));
  Value &a = s.cast(s.input(0), int64), &b = s.cast(s.input(1), int64);
  Value* common = &common_bits(s, a, b, 0, std::min(bit_width(type), 32));
  if (bit_width(type) > 32) common = &s("Add", {common, common_bits(s, a, b, 32, 32)});
  if (s.original.is("BitwiseAnd")) return {s.cast(*common, type)};
  Value* result = &s("Add", {s("Sub", {a, common}), b});
  if (s.original.is("BitwiseXor")) result = &s("Sub", {result, common});
  return {s.cast(*result, type)};
}

Operands bitwise_not(Sketch& s) {
  return {s.cast(s("Sub", {s.scalar(int64, -1), s.cast(s.input(0), int64)}), s.element(s.input(0)))};
}

Operands bit_cast(Sketch& s) {
  const DataType from = s.element(s.input(0));
  const auto to = static_cast<DataType>(s.attributes.get<int64_t>("to"));
  const bool wraps = (is_integer(from) || from == boolean) && is_integer(to);
  if (from != to && !wraps) s.decline("no older op shows the bits of a float");
  return {s.cast(s.input(0), to)};
}

}  // namespace

Lowerings standard_arithmetic_lowerings() {
  return {
      {"BitCast", bit_cast},    {"BitwiseAnd", bitwise},  {"BitwiseNot", bitwise_not},
      {"BitwiseOr", bitwise},   {"BitwiseXor", bitwise},  {"Clip", clip},
      {"Equal", equal},         {"IsInf", is_inf},        {"IsNaN", is_nan},
      {"Max", extreme<true>},   {"Min", extreme<false>},  {"Mod", integer_mod},
      {"Pow", pow_in_one_type}, {"Round", round_to_even}, {"Sign", sign},
  };
}

}  // namespace onnxfix
