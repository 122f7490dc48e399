#include "legalize/forms.h"
#include "legalize/replacement.h"

namespace onnxfix {
namespace {

void lower_private(Node& node, Rewriter& rewriter) {
  if (!node.opset() || is_in_force(find_schema(node))) return;
  fix_by_lowering(rewriter.report(node, "only onnxruntime knows {} at opset {}", node.op(), *node.opset()), node,
                  rewriter);
}

}  // namespace

extern const Rule ort_private_op{
    .name = "ort-private-op",
    .summary = "onnxruntime's optimizer put an op of its own in the default domain, where the standard has none.",
    .symptom = "No Op registered for SimplifiedLayerNormalization with domain_version of 14",
    .remedy = "Write it in standard ops. onnxruntime fuses them again when it loads the model.",
    .ops = {"SimplifiedLayerNormalization"},
    .on_node = lower_private};

}  // namespace onnxfix
