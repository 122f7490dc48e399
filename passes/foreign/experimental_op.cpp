#include "legalize/replacement.h"

namespace onnxfix {
namespace {

void lower_experimental(Node& node, Rewriter& rewriter) {
  fix_by_lowering(rewriter.report(node, "{} was an experimental op, which ONNX has removed", node.op()), node,
                  rewriter);
}

}  // namespace

extern const Rule experimental_op{
    .name = "experimental-op",
    .summary = "A node uses one of the experimental ops that ONNX 1.5 removed.",
    .symptom =
        "Fatal error: ConstantFill is not a registered function/op\n"
        "Checker does not support models with experimental ops: Crop",
    .remedy = "Write it in standard ops: ImageScaler as Mul and Add, Crop as Slice, ConstantFill as ConstantOfShape.",
    .ops = {"Affine", "ConstantFill", "Crop", "DynamicSlice", "GivenTensorFill", "ImageScaler", "ParametricSoftplus",
            "Scale", "ScaledTanh"},
    .on_node = lower_experimental};

}  // namespace onnxfix
