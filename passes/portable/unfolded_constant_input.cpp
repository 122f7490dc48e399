#include "rewrite/rewriter.h"
#include "rewrite/target.h"

namespace onnxfix {
namespace {

void fold_operands(Node& node, Rewriter& rewriter) {
  const size_t first = node.is("ConstantOfShape") || node.is("Range") ? 0 : 1;
  for (size_t i = first; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input || !input->producer() || input->producer()->is("Constant")) continue;
    // A quantized runtime looks for the DequantizeLinear.
    const LiteralRef content = rewriter.analysis.facts(*input).constant;
    if (!content || input->producer()->is("DequantizeLinear")) continue;
    rewriter.report(node, "its input '{}' is computed, but always the same", input->name).fix([&] {
      node.set_input(i, &rewriter.before(node).constant(content));
    });
  }
}

}  // namespace

extern const Rule unfolded_constant_input{
    .name = "unfolded-constant-input",
    .summary =
        "An operand that small runtimes need at load time, such as the pads of Pad, is a constant that a chain of "
        "nodes computes.",
    .symptom = "Assertion failed: inputs.at(1).is_weights()\nResize scales must be an initializer!",
    .remedy = "Store its value. What depends on a dynamic dim, a random op or an input with a default stays as it is.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted = [](const Request& request) { return opts_into(request, "unfolded-constant-input"); },
    .ops = {"Clip",
            "ConstantOfShape",
            "CumSum",
            "Expand",
            "OneHot",
            "Pad",
            "Range",
            "ReduceL1",
            "ReduceL2",
            "ReduceLogSum",
            "ReduceLogSumExp",
            "ReduceMax",
            "ReduceMean",
            "ReduceMin",
            "ReduceProd",
            "ReduceSum",
            "ReduceSumSquare",
            "Reshape",
            "Resize",
            "Slice",
            "Split",
            "Squeeze",
            "Tile",
            "TopK",
            "Trilu",
            "Unsqueeze",
            "Upsample"},
    .on_node = fold_operands};

}  // namespace onnxfix
