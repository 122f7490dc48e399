#include "io/limits.h"

#include "io/fields.h"
#include "io/wire.h"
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

/// Counts the nodes of a model in wire format.
class NodeCounter {
 public:
  void model(std::string_view message) {
    for_each_inner(message, 0, [&](int number, std::string_view inner) {
      if (number == field::model::graph) nodes(inner, field::graph::node, 1);
      if (number == field::model::functions) nodes(inner, field::function::node, 1);
    });
  }

 private:
  static void for_each_inner(std::string_view message, int depth, const auto& visit) {
    for (wire::FieldReader reader(message, depth); const auto field = reader.next();) {
      if (field->kind == wire::Kind::delimited) visit(field->number, field->content);
    }
  }

  void nodes(std::string_view body, int node_field, int depth) {
    for_each_inner(body, depth, [&](int number, std::string_view node) {
      if (number != node_field) return;
      if (++count_ > max_nodes) throw FileError("it has more than {} nodes, which is the limit", max_nodes);
      for_each_inner(node, depth + 1, [&](int number, std::string_view inner) {
        if (number == field::node::attribute) subgraphs(inner, depth + 2);
      });
    });
  }

  void subgraphs(std::string_view attribute, int depth) {
    for_each_inner(attribute, depth, [&](int number, std::string_view graph) {
      if (number == field::attribute::g || number == field::attribute::graphs)
        nodes(graph, field::graph::node, depth + 1);
    });
  }

  size_t count_ = 0;
};

}  // namespace

void require_bounded_nodes(std::string_view model) {
  // A node takes at least two bytes.
  if (model.size() > 2 * max_nodes) NodeCounter().model(model);
}

void require_bounded_rank(size_t rank) {
  if (rank > max_shape_entries)
    throw FileError("a shape in it has {} entries, and the limit is {}", rank, max_shape_entries);
}

void require_bounded_functions(const Model& model) {
  if (model.functions().empty()) return;
  std::unordered_map<const Graph*, Expansion> known;
  expand(model.graph(), 0, known);
  for (const Function* function : model.functions()) expand(*function->body, 0, known);
}

}  // namespace onnxfix
