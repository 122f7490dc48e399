// What onnxruntime's optimizer fuses activations, products and normalizations into.

#include <map>

#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

Value& fast_gelu_of(Sketch& s, Value& x) { return s("Gelu", {x}, {{"approximate", "tanh"}}); }

Operands gelu(Sketch& s) { return {s("Gelu", {plus(s, s.input(0), s.optional_input(1))})}; }
Operands fast_gelu(Sketch& s) { return {fast_gelu_of(s, plus(s, s.input(0), s.optional_input(1)))}; }

Operands gemm_fast_gelu(Sketch& s) {
  return {fast_gelu_of(s, plus(s, s("MatMul", {s.input(0), s.input(1)}), s.optional_input(2)))};
}

Operands quick_gelu(Sketch& s) {
  return {s("Mul", {s.input(0), s("Sigmoid", {times(s, s.input(0), s.attributes.get<float>("alpha", 1.702F))})})};
}

/// The node's own attributes, for the op that it was before an activation joined it.
Attributes without_activation(const Attributes& attributes) {
  Attributes rest;
  for (const Attribute& attribute : attributes) {
    if (!attribute.name.starts_with("activation")) rest.append(attribute);
  }
  return rest;
}

Value& activated(Sketch& s, Value& x, const Floats& parameters) {
  const auto op = s.attributes.get<std::string>("activation", "");
  if (op.empty()) return x;
  static const std::map<std::string, Strings> parameter_names{{"Clip", {"min", "max"}}, {"Selu", {"alpha", "gamma"}}};
  const Strings names = parameter_names.contains(op) ? parameter_names.at(op) : Strings{"alpha", "beta"};
  const auto versions = schema_versions(op);
  Attributes attributes;
  for (size_t i = 0; i < std::min(names.size(), parameters.size()); ++i) {
    const auto takes = [&](const Schema& schema) { return schema.attribute(names[i]) != nullptr; };
    if (std::ranges::any_of(versions, takes)) attributes.append({names[i], parameters[i]});
  }
  return s(op, {x}, attributes);
}

Operands fused_conv(Sketch& s) {
  Operands inputs{s.input(0), s.input(1)};
  if (s.optional_input(2)) inputs.emplace_back(s.input(2));
  Value& sum = plus(s, s("Conv", inputs, without_activation(s.attributes)), s.optional_input(3));
  return {activated(s, sum, s.attributes.get<Floats>("activation_params", {}))};
}

Operands fused_gemm(Sketch& s) {
  Floats parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (const auto number = s.attributes.optional<float>(name)) parameters.push_back(*number);
  }
  Value& addend = s.optional_input(2) ? s.input(2) : s.like(s.input(0), 0);
  return {activated(s, s("Gemm", {s.input(0), s.input(1), addend}, without_activation(s.attributes)), parameters)};
}

Operands fused_matmul(Sketch& s) {
  const auto matrix = [&](size_t index, std::string_view letter) {
    Value& x = s.input(index);
    const bool swaps = s.attributes.flag(fmt::format("trans{}", letter));
    const bool batch_within = s.attributes.flag(fmt::format("transBatch{}", letter));
    if ((!swaps && !batch_within) || s.rank(x) < 2) return &x;
    Ints axes = counting(0, s.rank(x));
    if (batch_within) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (swaps) std::swap(axes[axes.size() - 2], axes.back());
    return &transposed(s, x, axes);
  };
  return {times(s, s("MatMul", {matrix(0, "A"), matrix(1, "B")}), s.attributes.get<float>("alpha", 1))};
}

/// The normalization that subtracts no mean, and the inverse of its divisor.
Operands root_mean_square(Sketch& s, Value& input, Value& scale, int64_t axis, float epsilon) {
  Value& x = widened(s, input);
  const bool from_the_end = axis < 0 && s.opset() >= 11;
  const int64_t first = from_the_end ? axis : s.axis(x, axis), end = from_the_end ? 0 : s.rank(x);
  constexpr int64_t max_rank = 64;
  require(first < end && first >= end - max_rank, "it has no axis {}", axis);
  const Ints axes = counting(first, end);
  // This is the pattern that onnxruntime fuses again.
  Value& mean_square = s("ReduceMean", {s("Pow", {x, s.like(x, 2)})}, {{"axes", axes}});
  Value& root = s("Sqrt", {s("Add", {mean_square, s.like(x, epsilon)})});
  Value& y = s("Mul", {narrowed_like(s, s("Div", {x, root}), scale), scale});
  return {y, s.cast(s("Reciprocal", {root}), DataType::float32)};
}

Operands simplified_layer_normalization(Sketch& s) {
  return root_mean_square(s, s.input(0), s.input(1), s.attributes.get<int64_t>("axis", -1),
                          s.attributes.get<float>("epsilon", 1e-5F));
}

float epsilon_of(const Sketch& s) { return s.attributes.get<float>("epsilon", 1e-12F); }

Node& layer_normalization(Sketch& s, Value& x, Value& scale, Value* shift, size_t outputs) {
  Operands inputs{x, scale};
  if (shift) inputs.emplace_back(shift);
  return s.node("LayerNormalization", inputs, {{"epsilon", epsilon_of(s)}}, outputs);
}

Operands skip_layer_normalization(Sketch& s) {
  Value& sum = plus(s, s("Add", {s.input(0), s.input(1)}), s.optional_input(4));
  const Node& norm = layer_normalization(s, sum, s.input(2), s.optional_input(3), s.wants(1) || s.wants(2) ? 3 : 1);
  return {norm.output(0), norm.output(1), norm.output(2), sum};
}

Operands skip_simplified_layer_normalization(Sketch& s) {
  Value& sum = plus(s, s("Add", {s.input(0), s.input(1)}), s.optional_input(3));
  const Operands norm = root_mean_square(s, sum, s.input(2), -1, epsilon_of(s));
  return {norm[0], nullptr, norm[1], sum};
}

Operands embed_layer_normalization(Sketch& s) {
  Value& words = s.input(0);
  Value* positions = s.optional_input(8);
  if (!positions) positions = &count_to(s, length_of(s, words, 1));
  Value& placed = s("Add", {s("Gather", {s.input(2), words}), s("Gather", {s.input(3), positions})});
  Value& sum = plus(s, placed, s.optional_input(1) ? &s("Gather", {s.input(4), s.input(1)}) : nullptr);
  Value* mask = s.optional_input(7);
  Value& flags = mask ? s.cast(s("Equal", {mask, s.like(*mask, 1)}), DataType::int32) : times(s, words, 0);
  return {layer_normalization(s, sum, s.input(5), &s.input(6), 1).output(),
          s("ReduceSum", {flags}, {{"axes", Ints{1}}, {"keepdims", int64_t{0}}}), sum};
}

}  // namespace

Lowerings microsoft_fusions_lowerings() {
  return {
      {"SimplifiedLayerNormalization", simplified_layer_normalization},
      {"com.microsoft.BiasGelu", gelu},
      {"com.microsoft.EmbedLayerNormalization", embed_layer_normalization},
      {"com.microsoft.FastGelu", fast_gelu},
      {"com.microsoft.FusedConv", fused_conv},
      {"com.microsoft.FusedGemm", fused_gemm},
      {"com.microsoft.FusedMatMul", fused_matmul},
      {"com.microsoft.Gelu", gelu},
      {"com.microsoft.GemmFastGelu", gemm_fast_gelu},
      {"com.microsoft.QuickGelu", quick_gelu},
      {"com.microsoft.SimplifiedLayerNormalization", simplified_layer_normalization},
      {"com.microsoft.SkipLayerNormalization", skip_layer_normalization},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_simplified_layer_normalization},
      {"com.microsoft.TransposeMatMul", fused_matmul},
  };
}

}  // namespace onnxfix
