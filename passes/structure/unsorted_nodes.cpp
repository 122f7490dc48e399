#include "ir/components.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void sort_nodes(Graph& graph, Rewriter& rewriter) {
  if (is_sorted(graph)) return;
  const NodeDependencies order(graph);
  const auto components = order.components();
  for (const std::vector<size_t>& component : components) {
    // Within a cycle no order is right, and that is another rule's finding.
    const size_t reader = component.front();
    const auto late = std::ranges::upper_bound(order.needs[reader], reader);
    if (component.size() > 1 || late == order.needs[reader].end()) continue;
    rewriter
        .report(graph, "{} comes before {}, whose result it reads", label(*order.nodes[reader]),
                label(*order.nodes[*late]))
        .fix([&] {
          for (const std::vector<size_t>& next : components) {
            for (const size_t index : next) graph.move(*order.nodes[index], nullptr);
          }
        });
    return;
  }
}

}  // namespace

extern const Rule unsorted_nodes{
    .name = "unsorted-nodes",
    .summary = "A node comes before one whose result it reads. Converters and quantizers append their new nodes.",
    .symptom =
        "Nodes in a graph must be topologically sorted, however input 'x' of node: name: x OpType: Add is not output "
        "of any previous nodes.",
    .remedy = "Move each late node in front of its first reader. The others keep their order.",
    .phase = Phase::order,
    .on_graph = sort_nodes};

}  // namespace onnxfix
