// Layers that older opsets lack. The standard has bodies for some, but these are the spellings that exporters use,
// and so the ones that runtimes fuse again.

#include <cmath>
#include <numbers>

#include "ir/cast.h"
#include "legalize/known_sizes.h"
#include "legalize/sliding_window.h"

namespace onnxfix {
namespace {

using enum DataType;

Operands standard_gelu(Sketch& s) {
  Value& x = s.input(0);
  const auto number = [&](double value) -> Value& { return s.like(x, value); };
  if (s.attributes.get<std::string>("approximate", "none") != "tanh") {
    Value& gate = s("Add", {s("Erf", {s("Div", {x, number(std::numbers::sqrt2)})}), number(1)});
    return {s("Mul", {s("Mul", {x, gate}), number(0.5)})};
  }
  Value& cubic = s("Add", {x, s("Mul", {s("Pow", {x, number(3)}), number(0.044715)})});
  Value& gate =
      s("Add", {s("Tanh", {s("Mul", {cubic, number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi)})}), number(1)});
  return {s("Mul", {s("Mul", {x, number(0.5)}), gate})};
}

/// LayerNormalization, and RMSNormalization, which subtracts no mean.
Operands normalization(Sketch& s) {
  allow_negative_axes(s);
  Value& x = widened(s, s.input(0));
  const auto axis = s.attributes.get<int64_t>("axis", -1);
  const Attributes axes{{"axes", counting(axis < 0 ? axis : axis - s.rank(x), 0)}};
  Value* mean = nullptr;
  Value* centred = &x;
  if (s.original.is("LayerNormalization")) centred = &s("Sub", {x, mean = &s("ReduceMean", {x}, axes)});
  Value& variance = s("ReduceMean", {s("Pow", {centred, s.like(x, 2)})}, axes);
  Value& deviation = s("Sqrt", {s("Add", {variance, s.like(x, s.attributes.get<float>("epsilon", 1e-5F))})});
  Value* y = &s("Mul", {s.cast(s("Div", {centred, deviation}), s.element(s.input(1))), s.input(1)});
  if (s.optional_input(2)) y = &s("Add", {y, s.input(2)});
  if (!mean) return {y};
  const auto stash = static_cast<DataType>(s.attributes.get<int64_t>("stash_type", 1));
  return {y, s.cast(*mean, stash), s.cast(s("Reciprocal", {deviation}), stash)};
}

Operands group_normalization(Sketch& s) {
  Value& x = widened(s, s.input(0));
  const auto groups = s.attributes.get<int64_t>("num_groups");
  require(groups > 0 && groups <= s.size(s.input(1), 0), "its scale doesn't fit {} groups", groups);
  const auto filled = [&](float number) -> Value& {
    return s.constant(cast(Tensor::list(Floats(groups, number)), s.element(x)));
  };
  Value& normal = s("InstanceNormalization", {reshaped(s, x, {0, groups, -1}), filled(1), filled(0)},
                    {{"epsilon", s.attributes.get<float>("epsilon", 1e-5F)}});
  // The parameters are per group before opset 21, and per channel from then on.
  Value& rows = reshaped(s, normal, {0, s.size(s.input(1), 0), -1});
  const auto column = [&](size_t input) -> Value& {
    return s("Unsqueeze", {widened(s, s.input(input))}, {{"axes", Ints{1}}});
  };
  Value& y = s("Add", {s("Mul", {rows, column(1)}), column(2)});
  return {s.cast(reshaped_like(s, y, x), s.element(s.input(0)))};
}

Operands batch_normalization(Sketch& s) {
  const bool is_training = s.attributes.flag("training_mode") || s.original.outputs().size() > 1;
  if (is_training || (s.original.opset() < 7 && !s.attributes.flag("is_test"))) s.decline("it is in training mode");
  Value& x = widened(s, s.input(0));
  const auto parameter = [&](size_t index) -> Value& {
    Value& given = s.cast(s.input(index), s.element(x));
    // With `spatial` switched off, the parameters have the spatial axes already.
    const Ints missing_axes = counting(s.rank(given), s.rank(x) - 1);
    return precomputed(s, missing_axes.empty() ? given : unsqueezed(s, given, missing_axes));
  };
  Value& deviation = s("Sqrt", {s("Add", {parameter(4), s.like(x, s.attributes.get<float>("epsilon", 1e-5F))})});
  Value& factor = precomputed(s, s("Div", {parameter(1), deviation}));
  return {narrowed_like(s, s("Add", {s("Mul", {s("Sub", {x, parameter(3)}), factor}), parameter(2)}), s.input(0))};
}

/// The sum over each of a pool's windows, as a convolution with ones.
Value& window_sums(Sketch& s, Value& x, int64_t channels, const PoolWindow& window, const Ints& pads) {
  Shape shape{channels, 1};
  shape.append_range(window.kernel);
  Tensor ones(float32, shape);
  std::ranges::fill(ones.mutable_values<float>(), 1);
  Attributes attributes{{"kernel_shape", window.kernel},
                        {"strides", window.strides},
                        {"dilations", window.dilations},
                        {"group", channels}};
  attributes.set({"pads", pads});
  if (window.is_same_padded) {
    attributes.erase("pads");
    attributes.set(*s.attributes.find("auto_pad"));
  }
  return s("Conv", {x, s.constant(cast(ones, s.element(s.input(0))))}, attributes);
}

Operands average_pool(Sketch& s) {
  Value& x = s.input(0);
  const PoolWindow window(s, x, s.attributes);
  Value& sums = window_sums(s, x, s.size(x, 1), window, window.pads_for_floor);
  const bool counts_padding = s.attributes.flag("count_include_pad");
  if (counts_padding && window.pads == window.pads_for_floor) {
    return {s("Div", {sums, s.like(x, static_cast<double>(element_count(window.kernel)))})};
  }
  // What the windows cover: the input, and its padding if that counts. What ceil_mode adds never does.
  const size_t rank = window.kernel.size();
  Ints growth(rank), uncounted = window.pads_for_floor;
  for (size_t i = 0; counts_padding && i < 2 * rank; ++i) {
    growth[i % rank] += window.pads[i];
    uncounted[i] -= window.pads[i];
  }
  Value& plane = s("Add", {slice_of(s, s("Shape", {x}), 0, 2, slice_end), s.ints(growth)});
  Value& covered = s("Expand", {s.like(x, 1), concatenated(s, {s.ints({1, 1}), plane}, 0)});
  return {s("Div", {sums, window_sums(s, covered, 1, window, uncounted)})};
}

Operands lp_pool(Sketch& s) {
  Value& x = s.input(0);
  const PoolWindow window(s, x, s.attributes);
  const auto p = static_cast<double>(s.attributes.get<int64_t>("p", 2));
  Value& powers = s("Pow", {s("Abs", {x}), s.like(x, p)});
  return {s("Pow", {window_sums(s, powers, s.size(x, 1), window, window.pads_for_floor), s.like(x, 1 / p)})};
}

/// MaxPool passes over a NaN, where Max would hand it on.
Operands max_pool(Sketch& s) {
  const SlidingWindow window(s);
  Value* x = &window.padded_input(s);
  if (is_float(s.element(*x))) {
    Value& lowest = s.like(*x, -HUGE_VAL);
    x = &s("Where", {s("Greater", {x, lowest}), x, lowest});
  }
  return {window.combine_taps(s, "Max", *x)};
}

/// A transposed convolution whose filters each have a single 1.
Operands col2im(Sketch& s) {
  Value& x = s.input(0);
  const Ints image = s.content(s.input(1)).ints();
  Attributes attributes = s.attributes;
  attributes.set({"kernel_shape", s.content(s.input(2)).ints()});
  const PoolWindow window(s, x, attributes);
  const size_t rank = window.kernel.size();
  require(image.size() == rank && element_count(image) < slice_end, "its image doesn't fit its blocks");
  const int64_t taps = element_count(window.kernel);
  Shape blocks{-1, taps}, filters{taps, 1};
  filters.append_range(window.kernel);
  Ints rest;
  for (size_t i = 0; i < rank; ++i) {
    const int64_t room =
        image[i] + window.pads[i] + window.pads[rank + i] - (window.kernel[i] - 1) * window.dilations[i] - 1;
    blocks.push_back(room / window.strides[i] + 1);
    rest.push_back(room % window.strides[i]);
  }
  attributes.set({"output_padding", rest});
  Tensor identity(float32, filters);
  for (int64_t tap = 0; tap < taps; ++tap) identity.mutable_values<float>()[tap * taps + tap] = 1;
  Value& planes =
      s("ConvTranspose", {s("Reshape", {x, s.ints(blocks)}), s.constant(cast(identity, s.element(x)))}, attributes);
  return {
      s("Reshape", {planes, concatenated(s, {slice_of(s, s("Shape", {x}), 0, 0, 1), s.ints({-1}), s.ints(image)}, 0)})};
}

/// A scale or a zero point as floats, in a shape that broadcasts against the data.
Value& quantization_parameter(Sketch& s, size_t input) {
  Value &x = s.input(0), &scale = s.input(1), &parameter = s.cast(s.input(input), float32);
  const auto block = s.attributes.get<int64_t>("block_size", 0);
  if (s.rank(scale) == 0) return parameter;
  if (block == 0 && s.analysis().type(scale).size(0) == 1) return s("Reshape", {parameter, s.ints({})});
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", 1), s.rank(x));
  if (block == 0) {
    Ints shape(s.rank(x) - axis, 1);
    shape[0] = -1;
    return s("Reshape", {parameter, s.ints(shape)});
  }
  Value& positions = s("Range", {s.scalar(int64, 0), length_of(s, x, axis), s.scalar(int64, 1)});
  return s("Gather", {parameter, s("Div", {positions, s.constant(Tensor::scalar(block))})}, {{"axis", axis}});
}

DataType output_type(Sketch& s, DataType usual) {
  const auto type = static_cast<DataType>(s.attributes.get<int64_t>("output_dtype", 0));
  return is_known(type) ? type : usual;
}

/// Between other quantizers, onnxruntime folds a Cast of weights into floats and quantizes those again, with one scale
/// for all channels. It leaves a DequantizeLinear alone, and one with a single scale of 1 does what the Cast would.
Value& integers_as_floats(Sketch& s) {
  Value& x = s.input(0);
  const bool has_many_scales = s.rank(s.input(1)) > 0 && s.analysis().type(s.input(1)).static_shape() != Shape{1};
  const Schema* schema = find_schema("DequantizeLinear", s.opset());
  const bool is_weight = s.analysis().facts(x).constant && is_integer(s.element(x));
  if (!has_many_scales || !is_weight || !schema || !schema->input(0)->allows(s.element(x))) return s.cast(x, float32);
  return s("DequantizeLinear", {x, s.scalar(float32, 1)});
}

Operands dequantize_linear(Sketch& s) {
  Value* centred = &integers_as_floats(s);
  if (s.optional_input(2)) centred = &s("Sub", {centred, quantization_parameter(s, 2)});
  return {s.cast(s("Mul", {centred, quantization_parameter(s, 1)}), output_type(s, s.element(s.input(1))))};
}

Operands quantize_linear(Sketch& s) {
  const DataType type = output_type(s, s.optional_input(2) ? s.element(s.input(2)) : uint8);
  if (!is_integer(type) || s.element(s.input(1)) != float32 || s.attributes.flag("precision")) {
    s.decline("it doesn't go from float to integers");
  }
  Value* steps = &s("Round", {s("Div", {s.cast(s.input(0), float32), quantization_parameter(s, 1)})});
  if (s.optional_input(2)) steps = &s("Add", {steps, quantization_parameter(s, 2)});
  const float count = std::exp2(static_cast<float>(bit_width(type))), least = is_unsigned(type) ? 0 : -count / 2;
  Value& clipped = s("Min", {s("Max", {steps, s.scalar(float32, least)}), s.scalar(float32, least + count - 1)});
  return {s.cast(clipped, type)};
}

}  // namespace

Lowerings standard_layers_lowerings() {
  return {
      {"AveragePool", average_pool},
      {"BatchNormalization", batch_normalization},
      {"Col2Im", col2im},
      {"DequantizeLinear", dequantize_linear},
      {"Gelu", standard_gelu},
      {"GroupNormalization", group_normalization},
      {"LayerNormalization", normalization},
      {"LpPool", lp_pool},
      {"MaxPool", max_pool},
      {"QuantizeLinear", quantize_linear},
      {"RMSNormalization", normalization},
  };
}

}  // namespace onnxfix
