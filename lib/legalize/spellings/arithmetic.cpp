// Simple functions of floats, written with each other.

#include "legalize/known_sizes.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

Value& float_operand(Sketch& s) {
  if (!is_float(s.element(s.input(0))) || s.attributes.has("axis")) s.decline("it isn't plain arithmetic on floats");
  return s.input(0);
}

Value& opposite(Sketch& s, Value& x) { return precomputed(s, s("Mul", {x, s.like(x, -1)})); }

Operands neg_as_product(Sketch& s) { return {opposite(s, float_operand(s))}; }
Operands sub_as_sum(Sketch& s) { return {s("Add", {float_operand(s), opposite(s, s.input(1))})}; }
Operands abs_as_maximum(Sketch& s) { return {s("Max", {s.input(0), opposite(s, float_operand(s))})}; }
Operands reciprocal_as_quotient(Sketch& s) { return {s("Div", {s.like(s.input(0), 1), float_operand(s)})}; }
Operands identity_as_product(Sketch& s) { return {s("Mul", {float_operand(s), s.like(s.input(0), 1)})}; }

/// The smallest number is the opposite of the largest of the opposites, and rounding up is like that too.
Operands by_mirror_image(Sketch& s) {
  float_operand(s);
  const Node& node = s.original;
  Operands opposites;
  for (size_t i = 0; i < s.inputs().size(); ++i) opposites.emplace_back(opposite(s, s.input(i)));
  const char* mirrored = node.is("Min") ? "Max" : node.is("Max") ? "Min" : node.is("Ceil") ? "Floor" : "Ceil";
  return {opposite(s, s(mirrored, opposites))};
}

Operands power_as_product(Sketch& s) {
  Value& x = float_operand(s);
  const Tensor exponent = s.content(s.input(1));
  if (exponent.size() != 1 || exponent.rank() > s.rank(x)) s.decline("it has more than one exponent");
  const double power = exponent.only_double();
  if (power == 1) return {x};
  if (power == -1) return reciprocal_as_quotient(s);
  if (power != 2 && power != 3) s.decline("its exponent is {}", power);
  Value& square = s("Mul", {x, x});
  if (power == 2) return {square};
  return {s("Mul", {square, x})};
}

}  // namespace

Spellings arithmetic_spellings() {
  return {
      {"Abs", "written as a Max", abs_as_maximum},
      {"Ceil Floor Max Min", "written on the negated numbers", by_mirror_image},
      {"Identity", "written as a product with 1", identity_as_product},
      {"Neg", "written as a product with -1", neg_as_product},
      {"Pow", "written as a product", power_as_product},
      {"Reciprocal", "written as a Div", reciprocal_as_quotient},
      {"Sub", "written as an Add", sub_as_sum},
  };
}

}  // namespace onnxfix
