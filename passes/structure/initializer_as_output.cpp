#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void give_outputs_a_node(Graph& graph, Rewriter& rewriter) {
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Value& weight = *graph.outputs()[i];
    // The name of one that callers can override belongs to the input, and can't pass to a node.
    if (!weight.initializer() || &weight.graph() != &graph || weight.is_overridable()) continue;
    if (rewriter.outside.pins(weight)) continue;
    rewriter.report(Use{&graph.sink(), i}, "'{}' is an initializer, and no node produces it", weight.name).fix([&] {
      Value& copy = rewriter.at_end(graph)("Identity", {weight});
      copy.name = std::exchange(weight.name, rewriter.fresh_name(weight.name + "_value"));
      for (size_t j = i; j < graph.outputs().size(); ++j) {
        if (graph.outputs()[j] == &weight) graph.set_output(j, copy);
      }
    });
  }
}

}  // namespace

extern const Rule initializer_as_output{
    .name = "initializer-as-output",
    .summary = "An output of a graph is an initializer. Tools that look for the node behind each output lose it.",
    .symptom = "Graph output (x) does not exist in the graph",
    .remedy = "Put an Identity node between them. The output keeps its name.",
    .severity = Severity::warning,
    .on_graph = give_outputs_a_node};

}  // namespace onnxfix
