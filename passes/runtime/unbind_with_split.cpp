#include "rewrite/rewriter.h"
#include "schema/unbind.h"

namespace onnxfix {
namespace {

void drop_split(Node& node, Rewriter& rewriter) {
  if (!node.input(1) || !is_unbind(node.attributes(), rewriter.analysis.facts(*node.input(1)))) return;
  rewriter.report(node, "with a 'split', onnxruntime drops the axis and the standard keeps it").fix([&] {
    rewriter.replace(node, {rewriter.before(node)(node.op(), {node.input(0)}, node.attributes())});
  });
}

}  // namespace

extern const Rule unbind_with_split{
    .name = "unbind-with-split",
    .summary =
        "PyTorch writes unbind as SplitToSequence with keepdims=0 and a split of 1. The standard ignores keepdims if "
        "there is a split, so shape inference gives the parts one more axis than onnxruntime does.",
    .symptom =
        "(op_type:SequenceAt): [ShapeInferenceError] Inferred shape and existing shape differ in rank: (3) vs (2)",
    .remedy = "Leave out the split, which is 1 by default. Then both drop the axis.",
    .severity = Severity::warning,
    .ops = {"SplitToSequence"},
    .on_node = drop_split};

}  // namespace onnxfix
