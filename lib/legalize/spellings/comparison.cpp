// Comparisons and choices, by each other and in arithmetic. In arithmetic a truth value is the float 0 or 1.

#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

using enum DataType;

Value& negated(Sketch& s, Value& truth) { return s("Sub", {s.scalar(float32, 1), truth}); }

/// 1 for a positive number and for NaN. The Casts turn a NaN into 1, and the rest is for runtimes that skip Casts.
Value& is_positive_or_nan(Sketch& s, Value& x) {
  Value& step = s("Ceil", {s("Clip", {x}, {{"min", 0.0F}, {"max", 1.0F}})});
  return s.cast(s.cast(step, boolean), float32);
}

/// A float with the sign of a - b. It is NaN if either is, and for two like infinities.
Value& signed_gap(Sketch& s, Value& a, Value& b) {
  const DataType type = s.element(a);
  if (s.attributes.has("axis") || type == string || type == uint64) s.decline("its operands can't be subtracted");
  const auto as = [&](Value& x, DataType wide) { return &precomputed(s, s.cast(x, wide)); };
  if (type == float64) return s("Sub", {a, b});
  if (holds_all(float32, type)) return s("Sub", {as(a, float32), as(b, float32)});
  if (type != int64) return s.cast(s("Sub", {as(a, int64), as(b, int64)}), float32);

  // The difference of two int64 may overflow, but that of their halves can't.
  Value& two = s.scalar(int64, 2);
  const auto half = [&](Value& x) { return &precomputed(s, s("Div", {x, two})); };
  const auto rest = [&](Value& x, Value* half) { return &precomputed(s, s("Sub", {x, s("Mul", {half, two})})); };
  Value *half_a = half(a), *half_b = half(b);
  Value& of_halves = s.cast(s("Sub", {half_a, half_b}), float32);
  return s("Add", {times(s, of_halves, 2), s.cast(s("Sub", {rest(a, half_a), rest(b, half_b)}), float32)});
}

Value& exceeds(Sketch& s, Value& a, Value& b) {
  Value& gap = signed_gap(s, a, b);
  Value& is_above = is_positive_or_nan(s, gap);
  if (!is_float(s.element(a))) return is_above;
  return s("Mul", {is_above, negated(s, is_positive_or_nan(s, s("Neg", {gap})))});
}

/// Only a NaN passes for positive with either sign.
Value& is_no_number(Sketch& s, Value& x) {
  Value& wide = widened(s, x);
  return precomputed(s, s("Mul", {is_positive_or_nan(s, wide), is_positive_or_nan(s, s("Neg", {wide}))}));
}

Operands order_in_arithmetic(Sketch& s) {
  const bool is_less = s.original.is("Less");
  return {s.cast(exceeds(s, s.input(is_less ? 1 : 0), s.input(is_less ? 0 : 1)), boolean)};
}

Operands equality_in_arithmetic(Sketch& s) {
  Value &a = s.input(0), &b = s.input(1);
  if (!is_float(s.element(a)) || is_finite_constant(s, a) || is_finite_constant(s, b)) {
    return {s.cast(negated(s, is_positive_or_nan(s, s("Abs", {signed_gap(s, a, b)}))), boolean)};
  }
  // Two like infinities are equal, although their gap is NaN.
  Value* is_equal = &negated(s, s("Add", {exceeds(s, a, b), exceeds(s, b, a)}));
  for (Value* x : {&a, &b}) is_equal = &s("Mul", {is_equal, negated(s, is_no_number(s, *x))});
  return {s.cast(*is_equal, boolean)};
}

Operands nan_in_arithmetic(Sketch& s) { return {s.cast(is_no_number(s, s.input(0)), boolean)}; }
Operands nan_as_unequal(Sketch& s) { return {s("Not", {s("Equal", {s.input(0), s.input(0)})})}; }

Operands mirrored_comparison(Sketch& s) {
  if (s.attributes.has("axis")) s.decline("it broadcasts along an axis");
  return {s(s.original.is("Less") ? "Greater" : "Less", {s.input(1), s.input(0)})};
}

/// Zero times an infinity or a NaN isn't zero, so floats must be known to be finite.
Operands choice_in_arithmetic(Sketch& s) {
  const DataType type = s.element(s.input(1));
  const bool are_finite = is_float(type) && is_finite_constant(s, s.input(1)) && is_finite_constant(s, s.input(2));
  if (!is_integer(type) && type != boolean && !are_finite) s.decline("its operands may not be finite");
  const DataType wide = holds_all(float32, type) ? float32 : type;
  const auto operand = [&](size_t index) { return &precomputed(s, s.cast(s.input(index), wide)); };
  Value* chosen = operand(0);
  Value& other = precomputed(s, s("Sub", {s.scalar(wide, 1), chosen}));
  return {s.cast(s("Add", {s("Mul", {chosen, operand(1)}), s("Mul", {other, operand(2)})}), type)};
}

/// For each element of the result, the position in `x` that it is broadcast from, plus an offset.
Value& source_positions(Sketch& s, Value& x, int64_t offset) {
  const Shape shape = full_shape_of(s, x);
  return s.constant(Tensor::of(shape, counting(offset, offset + element_count(shape))));
}

/// Both operands stand in one row, and the condition chooses between two positions in it.
Operands choice_by_gather(Sketch& s) {
  Value &if_true = s.input(1), &if_false = s.input(2);
  const Shape shape = full_shape_of(s, own_result(s));
  constexpr int64_t largest_table = int64_t{1} << 20;
  if (element_count(shape) > largest_table) s.decline("it would take a table of {} indices", element_count(shape));
  Value& both = concatenated(s, {in_shape(s, if_false, {1, -1}), in_shape(s, if_true, {1, -1})}, 1);
  Value& usual = source_positions(s, if_false, 0);
  Value& chosen = source_positions(s, if_true, element_count(full_shape_of(s, if_false)));
  Value& jumps = expanded_to(s, precomputed(s, s("Sub", {chosen, usual})), shape);
  Value& taken_jumps = s("Mul", {s.cast(s.input(0), int64), jumps});
  Value& positions = precomputed(s, in_shape(s, s("Add", {taken_jumps, expanded_to(s, usual, shape)}), {-1}));
  return {in_shape(s, s("Gather", {both, positions}, {{"axis", 1}}), shape)};
}

}  // namespace

Spellings comparison_spellings() {
  return {
      {"Greater Less", "written with its operands swapped", mirrored_comparison},
      {"Greater Less", "written in arithmetic", order_in_arithmetic},
      {"Equal", "written in arithmetic", equality_in_arithmetic},
      {"IsNaN", "written as a comparison with itself", nan_as_unequal},
      {"IsNaN", "written in arithmetic", nan_in_arithmetic},
      {"Where", "written in arithmetic", choice_in_arithmetic},
      {"Where", "written as a Gather", choice_by_gather},
  };
}

}  // namespace onnxfix
