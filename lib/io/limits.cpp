#include "io/limits.h"

#include "ir/walk.h"

namespace onnxfix {
namespace {

struct Expansion {
  size_t nodes = 0;
  size_t depth = 0;
};

Expansion expand(Graph& body, size_t callers, std::unordered_map<const Graph*, Expansion>& known) {
  const auto [entry, is_new] = known.try_emplace(&body);
  Expansion total = entry->second;
  const bool enters = is_new && callers <= max_call_depth;
  for (const Graph* graph : enters ? graphs_within(body) : std::vector<Graph*>{}) {
    for (const Node& node : graph->nodes()) {
      const Function* called = body.model().find_function(node.op());
      const Expansion inner = called ? expand(*called->body, callers + 1, known) : Expansion{};
      total = {total.nodes + inner.nodes + 1, std::max(total.depth, called ? inner.depth + 1 : 0)};
      if (total.nodes > max_nodes)
        throw FileError("its functions expand to more than {} nodes, which is the limit", max_nodes);
    }
  }
  if (callers + total.depth > max_call_depth) {
    throw FileError("its functions call each other more than {} deep, which is the limit", max_call_depth);
  }
  return known[&body] = total;
}

}  // namespace

void require_bounded_functions(const Model& model) {
  if (model.functions().empty()) return;
  std::unordered_map<const Graph*, Expansion> known;
  expand(model.graph(), 0, known);
  for (const Function* function : model.functions()) expand(*function->body, 0, known);
}

}  // namespace onnxfix
