#include "verify/cone.h"

#include <unordered_set>

#include "ir/walk.h"

namespace onnxfix {
namespace {

void add_inner_graphs(Cone& cone) {
  std::unordered_set<const Graph*> entered;
  // The list grows on the way, so that graphs within graphs are reached.
  for (size_t next = 0; next < cone.nodes.size(); ++next) {
    const Node& node = *cone.nodes[next];
    std::vector<Graph*> inner = node.subgraphs();
    if (const Function* called = node.graph().model().find_function(node.op())) inner.push_back(called->body);
    for (const Graph* graph : inner) {
      if (!entered.insert(graph).second) continue;
      for (const Node& part : graph->nodes()) cone.nodes.push_back(&part);
      cone.values.append_range(defined_values(*graph));
    }
  }
}

}  // namespace

Cone cone_of(std::span<const Value* const> ends, const std::function<bool(const Value&)>& is_start) {
  Cone cone;
  std::unordered_set<const Value*> seen_values;
  std::unordered_set<const Node*> seen_nodes;
  std::vector<const Value*> queue(std::from_range, ends);
  for (size_t next = 0; next < queue.size(); ++next) {
    const Value* value = queue[next];
    if (!seen_values.insert(value).second) continue;
    if (is_start(*value)) {
      cone.starts.push_back(value);
      continue;
    }
    cone.values.push_back(value);
    if (const Node* node = value->producer(); node && seen_nodes.insert(node).second) {
      cone.nodes.push_back(node);
      queue.append_range(dependencies(*node));
    }
  }
  add_inner_graphs(cone);
  return cone;
}

}  // namespace onnxfix
