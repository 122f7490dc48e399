#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void copy_from_weights(Node& node, Rewriter& rewriter) {
  const Value* weights = node.input(node.is("QLinearConv") ? 3 : 1);
  if (!weights || node.attributes().has("kernel_shape")) return;
  const Type& type = rewriter.analysis.type(*weights);
  Ints kernel;
  for (int64_t axis = 2; axis < type.rank().value_or(0); ++axis) kernel.push_back(type.size(axis).value_or(0));
  if (kernel.empty() || std::ranges::contains(kernel, 0)) return;
  rewriter.report(node, "its kernel_shape, {}, is left out", to_string(kernel)).fix([&] {
    node.set_attribute("kernel_shape", kernel);
  });
}

}  // namespace

extern const Rule conv_no_kernel_shape{
    .name = "conv-no-kernel-shape",
    .summary = "A convolution leaves out kernel_shape. The standard allows that, but several runtimes need it.",
    .symptom = "kernel_size (or kernel_h and kernel_w) not specified",
    .remedy = "Copy it from the shape of the weights.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Conv", "ConvInteger", "ConvTranspose", "DeformConv", "QLinearConv"},
    .on_node = copy_from_weights};

}  // namespace onnxfix
