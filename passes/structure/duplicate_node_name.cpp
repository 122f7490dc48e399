#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void suffix_repeats(Graph& graph, Rewriter& rewriter) {
  // onnxruntime turns Constant nodes into weights before it compares names, so only the others can clash there.
  std::unordered_map<std::string_view, bool> is_taken(graph.node_count());
  for (Node& node : graph.nodes()) {
    if (node.name.empty()) continue;
    const bool counts = !node.is("Constant");
    const auto [earlier, is_new] = is_taken.try_emplace(node.name, counts);
    if (is_new) continue;
    const bool clashes = counts && std::exchange(earlier->second, true);
    rewriter.report(node, "an earlier node has the same name")
        .severity(clashes ? Severity::error : Severity::warning)
        .fix([&] { node.name = rewriter.fresh_name(node.name); });
  }
}

}  // namespace

extern const Rule duplicate_node_name{.name = "duplicate-node-name",
                                      .summary =
                                          "Two nodes of a graph have the same name. The checker passes it. It is only "
                                          "a warning where all but one are Constant nodes, which onnxruntime accepts.",
                                      .symptom = "This is an invalid model. Error: two nodes with same node name (x).",
                                      .remedy = "Add a number to the later ones. The names of values stay.",
                                      .phase = Phase::names,
                                      .on_graph = suffix_repeats};

}  // namespace onnxfix
