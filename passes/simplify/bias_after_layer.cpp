// With one number in c for each channel, and a matrix m:
//
//   t = Conv(x, w, b)   y = Add(t, c)      becomes      y = Conv(x, w, b + c)
//   t = MatMul(m, w)    y = Add(t, c)      becomes      y = Gemm(m, w, c)

#include "simplify/linear_layer.h"

namespace onnxfix {
namespace {

void fuse_bias(Node& node, Rewriter& rewriter) {
  const auto [result, addends] = operands_with_stored(&node, rewriter);
  const std::optional<LinearLayer> layer = LinearLayer::behind(result, rewriter);
  std::optional<std::vector<double>> shift = layer ? layer->by_channel(addends) : std::nullopt;
  if (!shift || !node.output() || !is_sound(node, rewriter)) return;
  if (node.is("Sub")) std::ranges::transform(*shift, shift->begin(), std::negate{});
  layer->absorb(node, {.shift = *shift});
}

}  // namespace

extern const Rule bias_after_layer{
    .name = "bias-after-layer",
    .summary =
        "The only reader of a Conv, a ConvTranspose, a Gemm or a MatMul of matrices adds a constant to each channel, "
        "or subtracts one.",
    .remedy = "Work that into the layer's bias, if it is float32 or float64. A MatMul becomes a Gemm.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Add", "Sub"},
    .on_node = fuse_bias};

}  // namespace onnxfix
