#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void name_graph(Graph& graph, Rewriter& rewriter) {
  const bool is_function_body = !graph.owner() && !graph.is_main();
  if (!graph.name.empty() || is_function_body) return;
  rewriter.report(graph, "the graph has no name").fix([&] {
    graph.name = graph.is_main() ? "main" : rewriter.fresh_name("subgraph");
  });
}

}  // namespace

extern const Rule missing_graph_name{.name = "missing-graph-name",
                                     .summary = "The main graph or a subgraph has no name.",
                                     .symptom = "Field 'name' of 'graph' is required to be non-empty.",
                                     .remedy = "Give it one.",
                                     .phase = Phase::header,
                                     .on_graph = name_graph};

}  // namespace onnxfix
