#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void pass_outer_values_through(Graph& graph, Rewriter& rewriter) {
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    Value& value = *graph.outputs()[i];
    if (&value.graph() == &graph || !value.is_defined()) continue;
    // A result of the node that runs this graph is a cycle, which an Identity would only hide.
    if (value.producer() == graph.owner()) continue;
    rewriter.report(Use{&graph.sink(), i}, "'{}' belongs to an enclosing graph", value.name).fix([&] {
      graph.set_output(i, rewriter.at_end(graph)("Identity", {value}));
    });
  }
}

}  // namespace

extern const Rule outer_value_as_output{.name = "outer-value-as-output",
                                        .summary = "A subgraph returns a value of an enclosing graph directly.",
                                        .symptom =
                                            "Subgraph output (x) is an outer scope value being returned directly\n"
                                            "Graph output 'x' is not an output of any node in graph.",
                                        .remedy = "Pass the value through an Identity node.",
                                        .on_graph = pass_outer_values_through};

}  // namespace onnxfix
