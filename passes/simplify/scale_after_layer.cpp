// With one number in s for each channel:
//
//   t = Conv(x, w, b)          y = Mul(t, s)      becomes      y = Conv(x, w * s, b * s)
//   t = Add(MatMul(x, w), b)   y = Mul(t, s)      becomes      y = Add(MatMul(x, w * s), b * s)

#include "simplify/linear_layer.h"

namespace onnxfix {
namespace {

std::optional<LinearLayer> layer_behind(const Value* result, const Value* factors, Rewriter& rewriter) {
  if (auto layer = LinearLayer::behind(result, rewriter)) return layer;
  // One number behind a MatMul is likely to scale attention's queries, and runtimes recognize attention by that.
  return stored_number(factors, rewriter) ? std::nullopt : LinearLayer::stacked_behind(result, rewriter);
}

void fuse_scale(Node& node, Rewriter& rewriter) {
  const auto [result, factors] = operands_with_stored(&node, rewriter);
  const std::optional<LinearLayer> layer = layer_behind(result, factors, rewriter);
  std::optional<std::vector<double>> scale = layer ? layer->by_channel(factors) : std::nullopt;
  if (!scale || !node.output() || !is_sound(node, rewriter)) return;
  if (node.is("Div")) std::ranges::transform(*scale, scale->begin(), [](double divisor) { return 1 / divisor; });
  layer->absorb(node, {.scale = *scale});
}

}  // namespace

extern const Rule scale_after_layer{
    .name = "scale-after-layer",
    .summary =
        "The only reader of a Conv, a ConvTranspose, a Gemm or a MatMul multiplies or divides each channel by a "
        "constant.",
    .remedy = "Work that into the layer's weights and bias, if those are float32 or float64.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Div", "Mul"},
    .on_node = fuse_scale};

}  // namespace onnxfix
