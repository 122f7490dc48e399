#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void blank_out(Node& node, Rewriter& rewriter) {
  // Until opset 13 these inputs are required, and empty if unused.
  if (node.opset() < 13) return;
  const bool crops = node.attributes().get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  for (size_t i = 1; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input || (rewriter.analysis.type(*input).static_shape() != Shape{0} && (i != 1 || crops))) continue;
    rewriter.report(node, "its input '{}' is not used", input->name).fix([&] { node.set_input(i, nullptr); });
  }
}

}  // namespace

extern const Rule resize_empty_input{
    .name = "resize-empty-input",
    .summary =
        "Resize gets an empty tensor for the roi or scales that it doesn't use. Some runtimes take that for a real "
        "one.",
    .remedy = "Leave the input out, as opset 13 allows.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Resize"},
    .on_node = blank_out};

}  // namespace onnxfix
