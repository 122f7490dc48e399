//   t = Conv(x, w, b)   y = BatchNormalization(t, scale, bias, mean, variance)      becomes      y = Conv(x, w', b')
//
// With f = scale / sqrt(variance + epsilon) for each channel, w' is w * f, and b' is (b - mean) * f + bias.

#include <cmath>

#include "simplify/linear_layer.h"

namespace onnxfix {
namespace {

bool uses_stored_statistics(const Node& norm) {
  const Attributes& attributes = norm.attributes();
  return norm.outputs().size() == 1 && norm.output() && !attributes.flag("training_mode") &&
         attributes.flag("spatial", true);
}

void fuse_batch_norm(Node& norm, Rewriter& rewriter) {
  const std::optional<LinearLayer> layer = LinearLayer::behind(norm.input(0), rewriter);
  if (!layer || !is_sound(norm, rewriter) || !uses_stored_statistics(norm)) return;
  std::array<std::vector<double>, 4> operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const LiteralRef content = stored_content(norm.input(i + 1), rewriter);
    if (content) operands[i] = content->load().doubles();
    if (operands[i].size() != layer->channels()) return;
  }

  const auto& [scale, bias, mean, variance] = operands;
  const double epsilon = norm.attributes().get<float>("epsilon", 1e-5F);
  ChannelMap map;
  for (size_t i = 0; i < layer->channels(); ++i) {
    map.scale.push_back(scale[i] / std::sqrt(variance[i] + epsilon));
    map.shift.push_back(bias[i] - mean[i] * map.scale[i]);
  }
  layer->absorb(norm, map);
}

}  // namespace

extern const Rule batch_norm_after_layer{
    .name = "batch-norm-after-layer",
    .summary =
        "A BatchNormalization with stored statistics is the only reader of a Conv, a ConvTranspose, a Gemm or a MatMul "
        "of matrices.",
    .remedy = "Work it into the layer's weights and bias, if those are float32 or float64.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"BatchNormalization"},
    .on_node = fuse_batch_norm};

}  // namespace onnxfix
