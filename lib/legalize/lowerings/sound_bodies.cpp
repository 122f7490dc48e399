// Ops whose function body in the standard can't be trusted: it overflows, cancels or divides by zero where runtimes
// give a number, or is plainly wrong.

#include "legalize/same_op.h"
#include "legalize/shorthand.h"
#include "legalize/standard_body.h"

namespace onnxfix {
namespace {

using enum DataType;

double largest_float(DataType type) {
  return type == float64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
}

/// Log(1 + u), with what the sum has rounded away added back. Without that a small u would give 0.
Value& log_of_one_plus(Sketch& s, Value& u) {
  Value& one = s.like(u, 1);
  Value& rounded = s("Add", {u, one});
  Value& lost = s("Sub", {u, s("Sub", {rounded, one})});
  return s("Add", {s("Log", {rounded}), s("Div", {lost, rounded})});
}

/// The body's Log(Exp(x) + 1) is infinite from x = 89 on.
Operands softplus(Sketch& s) {
  Value& x = widened(s, s.input(0));
  Value& rest = log_of_one_plus(s, s("Exp", {s("Neg", {s("Abs", {x})})}));
  return {narrowed_like(s, s("Add", {s("Relu", {x}), rest}), s.input(0))};
}

/// The largest element is taken out of the sum, so that no Exp overflows.
Operands reduce_log_sum_exp(Sketch& s) {
  allow_negative_axes(s);
  if (s.original.opset() >= 18) s.written_for = std::max<int64_t>(s.opset(), 18);
  const DataType type = s.element(s.input(0));
  Value& x = is_float(type) ? widened(s, s.input(0)) : s.cast(s.input(0), float64);
  // An infinite shift would give NaN, as for a row that is masked whole.
  const double limit = largest_float(s.element(x));
  Value& shift = s("Min", {s("Max", {reduced_alike(s, "ReduceMax", x, true), s.like(x, -limit)}), s.like(x, limit)});
  const bool keeps_dims = s.attributes.flag("keepdims", true);
  Value& sum = reduced_alike(s, "ReduceSum", s("Exp", {s("Sub", {x, shift})}), keeps_dims);
  Value& offset = keeps_dims ? shift : reduced_alike(s, "ReduceMax", shift, false);
  return {s.cast(s("Add", {s("Log", {sum}), offset}), type)};
}

/// The body's E[x²] - E[x]² is all rounding error if the mean is large.
Operands mean_variance_normalization(Sketch& s) {
  allow_negative_axes(s);
  Value& x = widened(s, s.input(0));
  Ints usual = counting(0, 4);
  if (!s.attributes.flag("across_channels")) std::erase(usual, 1);
  const Ints listed = s.attributes.get<Ints>("axes", usual);
  Attributes axes;
  if (!listed.empty()) axes.set({"axes", listed});
  Value& centered = s("Sub", {x, s("ReduceMean", {x}, axes)});
  if (!s.attributes.flag("normalize_variance", true)) return {narrowed_like(s, centered, s.input(0))};
  Value& deviation = s("Sqrt", {s("ReduceMean", {s("Mul", {centered, centered})}, axes)});
  return {narrowed_like(s, s("Div", {centered, s("Add", {deviation, s.like(x, 1e-9)})}), s.input(0))};
}

/// If all elements are 0, the body divides 0 by 0. onnxruntime takes a scale of 1.
Operands dynamic_quantize_linear(Sketch& s) {
  Value& x = s.input(0);
  Value& zero = s.scalar(float32, 0);
  Value& lowest = s("Min", {s("ReduceMin", {x}, {{"keepdims", 0}}), zero});
  Value& span = s("Sub", {s("Max", {s("ReduceMax", {x}, {{"keepdims", 0}}), zero}), lowest});
  Value& one_if_flat = s.cast(s("Not", {s("Greater", {span, zero})}), float32);
  Value& scale = s("Add", {s("Div", {span, s.scalar(float32, 255)}), one_if_flat});
  Value& zero_point = s("QuantizeLinear", {s("Neg", {lowest}), scale, s.scalar(uint8, 0)});
  return {s("QuantizeLinear", {x, scale, zero_point}), scale, zero_point};
}

/// The body compares the wrong way round, and so gives a 1 with the probability of a 0.
Operands bernoulli(Sketch& s) {
  Value& chances = s.cast(s.input(0), float32);
  Attributes seed = s.attributes;
  seed.erase("dtype");
  const auto type = s.attributes.get<int64_t>("dtype", std::to_underlying(s.element(s.input(0))));
  return {s.cast(s("Less", {s("RandomUniformLike", {chances}, seed), chances}), static_cast<DataType>(type))};
}

/// The body hides a key with minus infinity, so a query that sees none gives NaN. onnxruntime takes the lowest number.
/// The body also keeps the scores in float16, where they overflow.
Operands masked_attention(Sketch& s) {
  std::vector<Value*> inputs = s.inputs();
  for (Value*& input : inputs) input = input ? &widened(s, *input) : nullptr;
  if (Value* mask = s.optional_input(3); mask && s.element(*mask) == boolean) {
    const DataType type = s.element(*inputs[0]);
    inputs[3] = &s("Where", {mask, s.scalar(type, 0), s.scalar(type, -largest_float(type))});
  }
  Operands results = standard_body(s, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_present_value = i == 2;
    if (s.wants(i)) results[i] = narrowed_like(s, *results[i].value, s.input(is_present_value ? 2 : 0));
  }
  return results;
}

}  // namespace

Lowerings sound_bodies_lowerings() {
  return {
      {"Attention", masked_attention},
      {"Bernoulli", bernoulli},
      {"DynamicQuantizeLinear", dynamic_quantize_linear},
      {"MeanVarianceNormalization", mean_variance_normalization},
      {"ReduceLogSumExp", reduce_log_sum_exp},
      {"Softplus", softplus},
  };
}

}  // namespace onnxfix
