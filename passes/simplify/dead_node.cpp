//   t = Neg(x)   y = Relu(x)      becomes      y = Relu(x)      if y is the only output

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void remove_dead_nodes(Graph& graph, Rewriter& rewriter) {
  const auto is_read = [](const Value* output) { return output && !output->uses().empty(); };
  std::vector<Node*> dead;
  for (Node& node : graph.nodes()) {
    if (std::ranges::none_of(node.outputs(), is_read)) dead.push_back(&node);
  }
  // What only these nodes read goes with them.
  for (Node* node : dead) rewriter.report(*node, "no output depends on it").fix([&] { node->erase(); });
}

}  // namespace

extern const Rule dead_node{
    .name = "dead-node",
    .summary = "No output of the graph depends on a node.",
    .remedy = "Remove it, and the nodes and weights that only it reads. The inputs of the model stay.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_folding,
    .opt_in = OptIn::by_target,
    .on_graph = remove_dead_nodes};

}  // namespace onnxfix
