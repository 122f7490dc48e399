#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void spell_out_axes(Node& node, Rewriter& rewriter) {
  if (node.opset() < 13 || node.attributes().has("axes")) return;
  rewriter.report(node, "the ONNX checker rejects it unless its default axes are spelled out").fix([&] {
    node.set_attribute("axes", find_schema(node)->attribute("axes")->fallback);
  });
}

}  // namespace

extern const Rule implicit_mvn_axes{
    .name = "implicit-mvn-axes",
    .summary =
        "MeanVarianceNormalization leaves out 'axes'. From opset 13 on, ONNX's shape inference then fails in the "
        "op's function body.",
    .symptom =
        "(op_type:MeanVarianceNormalization): [ShapeInferenceError] Inference error(s): (op_type:Constant): "
        "[ShapeInferenceError] One and only one of the attributes 'value', 'value_*' or 'sparse_value' must be "
        "specified for a Constant node.",
    .remedy = "Write the default, [0, 2, 3].",
    .ops = {"MeanVarianceNormalization"},
    .on_node = spell_out_axes};

}  // namespace onnxfix
