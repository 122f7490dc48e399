//   a = Neg(x)   b = Neg(x)   y = Add(a, b)      becomes      a = Neg(x)   y = Add(a, a)

#include "simplify/nodes.h"
#include "simplify/twins.h"

namespace onnxfix {
namespace {

void merge_nodes(Graph& graph, Rewriter& rewriter) {
  NodeTwins twins;
  for (Node& node : graph.nodes()) {
    // Each output needs its own Identity, and each quantized layer its own DequantizeLinear.
    if (node.is_any_of({"Identity", "DequantizeLinear"}) || !is_pure(node, rewriter)) continue;
    const Node* twin = twins.find_or_add(node);
    if (!twin) continue;
    rewriter.report(node, "{} computes the same", label(*twin)).fix([&] {
      rewriter.replace(node, Operands(std::from_range, twin->outputs()));
    });
  }
}

}  // namespace

extern const Rule repeated_node{
    .name = "repeated-node",
    .summary = "Two nodes have the same op, attributes and inputs.",
    .remedy = "Keep the first. Random ops, unknown ops, nodes with subgraphs and DequantizeLinear stay.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .on_graph = merge_nodes};

}  // namespace onnxfix
