// Reductions and softmaxes in the older opsets, for which the standard has no function body.

#include "legalize/same_op.h"
#include "legalize/shorthand.h"
#include "legalize/standard_body.h"

namespace onnxfix {
namespace {

/// ReduceL1, ReduceL2, ReduceLogSum and ReduceSumSquare: a sum, with a step before or after it.
Operands reduction_by_sum(Sketch& s) {
  const Node& node = s.original;
  if (node.opset() >= 18) return standard_body(s, s.inputs());
  allow_negative_axes(s);
  Value* terms = &widened(s, s.input(0));
  const bool has_last_step = node.is_any_of({"ReduceL2", "ReduceLogSum"});
  // A sum of integers could wrap around, although its root or its logarithm is small.
  if (has_last_step && !is_float(s.element(*terms))) terms = &s.cast(*terms, DataType::float64);
  if (node.is("ReduceL1")) terms = &s("Abs", {terms});
  if (node.is_any_of({"ReduceL2", "ReduceSumSquare"})) terms = &s("Mul", {terms, terms});
  Value* result = &reduced_alike(s, "ReduceSum", *terms, s.attributes.flag("keepdims", true));
  if (has_last_step) result = &s(node.is("ReduceL2") ? "Sqrt" : "Log", {result});
  return {narrowed_like(s, *result, s.input(0))};
}

/// Before opset 13, Softmax and LogSoftmax work on all axes from theirs on.
Operands softmax_by_sum(Sketch& s) {
  if (s.original.opset() >= 13) return standard_body(s, s.inputs());
  Value& x = widened(s, s.input(0));
  const int64_t first = checked_axis(s.attributes.get<int64_t>("axis", 1), s.rank(x));
  const Attributes axes{{"axes", counting(first, s.rank(x))}};
  Value& shifted = s("Sub", {x, s("ReduceMax", {x}, axes)});
  Value& powers = s("Exp", {shifted});
  Value& sums = s("ReduceSum", {powers}, axes);
  Value& y = s.original.is("Softmax") ? s("Div", {powers, sums}) : s("Sub", {shifted, s("Log", {sums})});
  return {narrowed_like(s, y, s.input(0))};
}

}  // namespace

Lowerings reductions_lowerings() {
  return {
      {"LogSoftmax", softmax_by_sum},     {"ReduceL1", reduction_by_sum},        {"ReduceL2", reduction_by_sum},
      {"ReduceLogSum", reduction_by_sum}, {"ReduceSumSquare", reduction_by_sum}, {"Softmax", softmax_by_sum},
  };
}

}  // namespace onnxfix
