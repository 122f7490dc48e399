
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The one reader of the node's output, if it is this op.
const Node* then(const Node* node, std::string_view op) {
  const Value* output = node ? node->output() : nullptr;
  return output && output->uses().size() == 1 && output->uses()[0].node->is(op) ? output->uses()[0].node : nullptr;
}

/// The last node of a normalization by the root mean square that starts at this Pow.
const Node* scaling_after(const Node& pow) {
  const Node* normalized = then(then(then(then(&pow, "ReduceMean"), "Add"), "Sqrt"), "Div");
  const Node* cast = then(normalized, "Cast");
  return then(cast ? cast : normalized, "Mul");
}

/// From opset 17 on, onnxruntime fuses a whole LayerNormalization before it inserts any Cast.
bool is_fused_early(const Node& pow, const Node* scaling) {
  const Node* centering = pow.input(0)->producer();
  if (centering && centering->is("Cast") && centering->input(0)) centering = centering->input(0)->producer();
  return pow.opset() >= 17 && centering && centering->is("Sub") && then(scaling, "Add");
}

void square_by_product(Graph& graph, Rewriter& rewriter) {
  const auto is_half_two = [&](const Value* value) {
    const LiteralRef literal = value ? rewriter.analysis.facts(*value).constant : nullptr;
    return literal && literal->type == DataType::float16 && element_count(literal->shape()) == 1 &&
           literal->load().only_double() == 2;
  };
  // onnxruntime merges equal constants, so all of them count as one.
  size_t readers = 0;
  std::vector<Node*> squares;
  for (Node& node : graph.nodes()) {
    const Node* scaling = node.is("Pow") && node.input(0) && is_half_two(node.input(1)) ? scaling_after(node) : nullptr;
    if (scaling && is_fused_early(node, scaling)) continue;
    if (scaling) squares.push_back(&node);
    if (std::ranges::any_of(node.inputs(), is_half_two)) ++readers;
  }
  if (readers < 2) return;
  for (Node* pow : squares) {
    rewriter.report(*pow, "onnxruntime fails to fuse a normalization whose float16 exponent is shared")
        .severity_by_target()
        .fix([&] { rewriter.replace(*pow, {rewriter.before(*pow)("Mul", {pow->input(0), pow->input(0)})}); });
  }
}

}  // namespace

extern const Rule fp16_norm_fusion{
    .name = "fp16-norm-fusion",
    .summary =
        "A float16 normalization is spelled out with Pow(x, 2), and other nodes read a 2 as well. The model is valid, "
        "but onnxruntime's fusion of it fails.",
    .symptom =
        "Attempting to get index by a name which does not exist:InsertedPrecisionFreeCast_two for node: "
        "/SimplifiedLayerNormFusion/",
    .remedy = "Write Mul(x, x).",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_graph = square_by_product};

}  // namespace onnxfix
