#include "ir/invariants.h"

#include <ranges>

#include "ir/components.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

class InvariantCheck {
 public:
  std::map<Invariant, std::string> broken;

  void check(const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      check_reads(node);
      check_links(node, graph);
    }
    check_reads(graph.sink());
    for (const Value* value : defined_values(graph)) check_links(*value, graph);
    if (!is_sorted(graph)) note(Invariant::ordered, location(graph), "has a node before one whose result it reads");
  }

 private:
  void note(Invariant invariant, const std::string& place, std::string_view problem) {
    broken.try_emplace(invariant, fmt::format("{} {}", place, problem));
  }

  void check_reads(const Node& node) {
    for (const Value* input : node.inputs()) {
      if (!input) continue;
      const auto complain = [&](Invariant invariant, std::string_view problem) {
        note(invariant, location(node), fmt::format("reads '{}', which {}", input->name, problem));
      };
      if (&input->graph().model() != &node.graph().model()) {
        complain(Invariant::linked, "belongs to another model");
      } else if (!input->is_defined()) {
        complain(Invariant::defined, "has no definition");
      } else if (!input->graph().encloses(node.graph())) {
        complain(Invariant::in_scope, "is out of its scope");
      }
    }
  }

  void check_links(const Node& node, const Graph& graph) {
    if (&node.graph() != &graph) note(Invariant::linked, location(node), "stands in the list of another graph");
    for (const auto [index, output] : std::views::enumerate(node.outputs())) {
      if (output && (output->producer() != &node || std::cmp_not_equal(output->index(), index))) {
        note(Invariant::linked, location(node), "shares an output with another node");
      }
    }
    for (const Graph* subgraph : node.subgraphs()) {
      if (subgraph->owner() != &node) note(Invariant::linked, location(node), "shares a subgraph with another node");
    }
  }

  void check_links(const Value& value, const Graph& graph) {
    if (&value.graph() != &graph) note(Invariant::linked, location(value), "is defined by another graph than its own");
    if (value.producer() && (value.is_input() || value.initializer())) {
      note(Invariant::linked, location(value), "gives a value that is also an input or a weight");
    }
    for (const Use& use : value.uses()) {
      if (use.node->input(use.index) != &value) note(Invariant::linked, location(value), "lists a use that is gone");
    }
  }
};

}  // namespace

std::map<Invariant, std::string> broken_invariants(const Model& model) {
  InvariantCheck check;
  for (const Graph* graph : all_graphs(model)) check.check(*graph);
  return std::move(check.broken);
}

}  // namespace onnxfix
