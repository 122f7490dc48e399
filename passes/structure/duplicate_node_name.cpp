#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void suffix_repeats(Graph& graph, Rewriter& rewriter) {
  std::unordered_set<std::string_view> seen(graph.node_count());
  for (Node& node : graph.nodes()) {
    if (node.name.empty() || seen.insert(node.name).second) continue;
    rewriter.report(node, "an earlier node has the same name").fix([&] { node.name = rewriter.fresh_name(node.name); });
  }
}

}  // namespace

extern const Rule duplicate_node_name{.name = "duplicate-node-name",
                                      .summary = "Two nodes of a graph have the same name. The checker passes it.",
                                      .symptom = "This is an invalid model. Error: two nodes with same node name (x).",
                                      .remedy = "Add a number to the later ones. The names of values stay.",
                                      .phase = Phase::names,
                                      .on_graph = suffix_repeats};

}  // namespace onnxfix
