// Changes in arithmetic, reductions and quantization.

#include <cmath>

#include "legalize/idioms.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Their inputs had to have one shape before opset 8. Adding zeros broadcasts as well.
void variadic_without_broadcast(Form& form, Sketch& s) {
  const Type first = s.analysis().type(form.input(0));
  const auto has_first_shape = [&](const Value* input) {
    return input && first.dims && s.analysis().type(*input).dims == first.dims &&
           std::ranges::none_of(*first.dims, &Dim::is_unknown);
  };
  if (form.inputs.size() == 1 || std::ranges::all_of(form.inputs, has_first_shape)) return;
  Value* never = nullptr;
  for (size_t i = 0; i < form.inputs.size(); ++i) {
    Value& less = s("Less", {form.input(i), form.input(i)});
    never = never ? &s("And", {never, less}) : &less;
  }
  Value& zeros = s.cast(*never, s.element(form.input(0)));
  for (Value*& input : form.inputs) input = &s("Add", {input, zeros});
}

void gemm_with_bias(Form& form, Sketch& s) {
  if (!form.optional_input(2)) form.set_input(2, s.constant(Tensor(s.element(form.input(0)), {1})));
}

/// The attributes default to the range of float, which would clip a double.
void clip_with_open_bounds(Form& form, Sketch& s) {
  if (s.analysis().element(form.input(0)) != float64) return;
  if (!form.optional_input(1)) form.set_input(1, s.scalar(float64, -HUGE_VAL));
  if (!form.optional_input(2)) form.set_input(2, s.scalar(float64, HUGE_VAL));
}

void top_k_of_largest(Form& form, Sketch& s) {
  form.attributes.erase("sorted");
  if (form.take<int64_t>("largest", 1)) return;
  form.set_input(0, s("Neg", {form.input(0)}));
  form.then(0, [&s](Value& values) -> Value& { return s("Neg", {values}); });
}

void pow_with_one_type(Form& form, Sketch& s) {
  const DataType base = s.analysis().element(form.input(0));
  const DataType exponent = s.analysis().element(form.input(1));
  if (is_known(base) && is_known(exponent) && base != exponent) s.decline("it takes one type at opset {}", s.opset());
}

void arg_of_first(Form& form, Sketch& s) {
  if (!form.take<int64_t>("select_last_index", 0)) return;
  Value& x = form.input(0);
  const int64_t axis = s.axis(x, form.attributes.get<int64_t>("axis", 0));
  form.set_input(0, reversed(s, x, axis));
  form.then(0, [&s, &x, axis](Value& index) -> Value& {
    return s("Sub", {s("Sub", {length_of(s, x, axis), s.scalar(int64, 1)}), index});
  });
}

/// The axes from `axis` on whose size may not be 1. Before opset 13, the Softmax family works on all of them at once.
Ints trailing_axes(const Type& type, int64_t axis) {
  Ints axes = counting(checked_axis(axis, *type.rank()), *type.rank());
  std::erase_if(axes, [&](int64_t one) { return type.size(one) == 1; });
  return axes;
}

void softmax_up(Form& form, Sketch& s) {
  Value& x = form.input(0);
  const Type type = s.analysis().type(x);
  const auto axis = form.attributes.get<int64_t>("axis", 1);
  if (axis == -1 || (type.dims && axis == *type.rank() - 1)) return;
  if (const Ints axes = type.dims ? trailing_axes(type, axis) : Ints{0, 1}; axes.size() <= 1) {
    form.set("axis", axes.empty() ? axis : axes.front());
    return;
  }
  form.set_input(0, s("Flatten", {x}, {{"axis", axis}}));
  form.set("axis", 1);
  form.then(0, [&s, &x](Value& y) -> Value& { return reshaped_like(s, y, x); });
}

void softmax_down(Form& form, Sketch& s) {
  const auto axis = form.attributes.get<int64_t>("axis", -1);
  form.set("axis", axis);
  if (axis == -1) return;
  Value& x = form.input(0);
  const int64_t rank = s.rank(x);
  const Ints axes = trailing_axes(s.analysis().type(x), axis);
  if (axes.empty() || axes.back() == checked_axis(axis, rank)) return;
  form.set_input(0, swap_axes(s, x, axis, -1, rank));
  form.set("axis", rank - 1);
  form.then(0, [&s, axis, rank](Value& y) -> Value& { return swap_axes(s, y, axis, -1, rank); });
}

void reduce_down(Form& form, Sketch& s) {
  const bool noop = form.take<int64_t>("noop_with_empty_axes", 0) != 0;
  if (const Value* axes = form.optional_input(1); axes && s.analysis().type(*axes).size(0) != 0) return;
  form.inputs.resize(1);
  if (!noop) return;
  // Reducing no axis still squares, or takes the logarithm. So does reducing a new one.
  form.set_input(0, s("Unsqueeze", {form.input(0)}, {{"axes", Ints{0}}}));
  form.set("axes", Ints{0});
  form.set("keepdims", 0);
}

/// The default was 1, and is -2 now.
void dft_up(Form& form, Sketch& s) { form.set_input(2, s.constant(Tensor::scalar(form.take<int64_t>("axis", 1)))); }

void dft_down(Form& form, Sketch& s) {
  const int64_t axis = form.optional_input(2) ? s.content(form.input(2)).only_int() : -2;
  form.inputs.resize(std::min<size_t>(form.inputs.size(), 2));
  form.set("axis", s.axis(form.input(0), axis));
}

void quantization_per_tensor(Form& form, Sketch& s) {
  const auto shape = s.analysis().type(form.input(1)).static_shape();
  if (!shape || element_count(*shape) != 1) s.decline("it takes only one scale at opset {}", s.opset());
  form.attributes.erase("axis");
}

/// The zero point tells the type as well.
void quantize_without_dtype(Form& form, Sketch& s) {
  const auto type = static_cast<DataType>(form.take<int64_t>("output_dtype", 0));
  if (!is_known(type) || form.optional_input(2)) return;
  const auto shape = s.analysis().type(form.input(1)).static_shape();
  if (!shape) s.decline("the shape of its scale is not known");
  form.set_input(2, s.constant(Tensor(type, *shape)));
}

}  // namespace

VersionChanges math_changes() {
  return {
      {{"Max", "Mean", "Min", "Sum"}, 8, nullptr, variadic_without_broadcast},
      {{"Gemm"}, 11, nullptr, gemm_with_bias},
      {{"Clip"}, 11, nullptr, clip_with_open_bounds},
      {{"TopK"}, 11, nullptr, top_k_of_largest},
      {{"Pow"}, 12, nullptr, pow_with_one_type},
      {{"ArgMax", "ArgMin"}, 12, nullptr, arg_of_first},
      {{"Hardmax", "LogSoftmax", "Softmax"}, 13, softmax_up, softmax_down},
      {{"ReduceSum"}, 13, nullptr, reduce_down},
      {{"DequantizeLinear", "QuantizeLinear"}, 13, nullptr, quantization_per_tensor},
      {{"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
        "ReduceSumSquare"},
       18,
       nullptr,
       reduce_down},
      {{"DFT"}, 20, dft_up, dft_down},
      {{"QuantizeLinear"}, 21, nullptr, quantize_without_dtype},
  };
}

}  // namespace onnxfix
