#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void make_identity(Node& node, Rewriter& rewriter) {
  if (node.inputs().size() != 1 || node.outputs().size() != 1) return;
  rewriter.report(node, "TensorFlow's {} only passes its input on", node.op().type).fix([&] {
    node.set_op("Identity");
    node.set_attributes({});
  });
}

}  // namespace

extern const Rule check_numerics{
    .name = "check-numerics",
    .summary = "tf2onnx copied a TensorFlow op that only checks or marks its input, such as CheckNumerics.",
    .symptom = "No Op registered for CheckNumerics with domain_version of 7",
    .remedy = "Make it an Identity.",
    .meaning = Meaning::supplied,
    .ops = {"CheckNumerics", "CheckNumericsV2", "StopGradient", "PreventGradient", "Snapshot", "EnsureShape"},
    .handles_references = true,
    .on_node = make_identity};

}  // namespace onnxfix
