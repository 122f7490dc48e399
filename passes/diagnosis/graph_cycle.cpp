#include <ranges>

#include "base/text.h"
#include "ir/components.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void report_cycles(Graph& graph, Rewriter& rewriter) {
  if (is_sorted(graph)) return;
  const NodeDependencies order(graph);
  for (const std::vector<size_t>& cycle : order.cycles()) {
    Strings others;
    for (const size_t index : cycle | std::views::drop(1) | std::views::reverse)
      others.push_back(label(*order.nodes[index]));
    rewriter
        .report(*order.nodes[cycle.front()], "it needs its own result{}",
                others.empty() ? "" : ", by way of " + quoted_list(others, 10))
        .help("one of the edges is wrong, often through a reused name; state that is fed back needs a Loop");
  }
}

}  // namespace

extern const Rule graph_cycle{.name = "graph-cycle",
                              .summary = "A node needs its own result, so no order of the nodes can run.",
                              .symptom = "This is an invalid model. Error: the graph is not acyclic.",
                              .remedy = "None. The finding lists the nodes of the cycle.",
                              // Before the node repairs, which then leave alone what follows from it.
                              .phase = Phase::order,
                              .safety = Safety::none,
                              .on_graph = report_cycles};

}  // namespace onnxfix
