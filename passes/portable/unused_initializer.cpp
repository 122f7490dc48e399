#include "base/text.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void drop_unused(Graph& graph, Rewriter& rewriter) {
  std::vector<Value*> unused = graph.initializers();
  for (const Node& node : graph.nodes()) {
    if (node.is("Constant") && node.outputs().size() == 1 && node.output()) unused.push_back(node.output());
  }
  // The inputs of a subgraph are positional.
  std::erase_if(unused, [&](const Value* value) {
    return !value->uses().empty() || value->is_overridable() || rewriter.outside.pins(*value) ||
           (value->is_input() && !graph.is_main());
  });
  if (unused.empty()) return;
  Strings names;
  for (const Value* value : unused) names.push_back(value->name);
  rewriter.report(graph, "nothing reads {}", quoted_list(names)).fix([&] {
    for (Value* value : unused) value->producer() ? value->producer()->erase() : value->set_initializer(nullptr);
    std::vector<Value*> inputs(std::from_range, graph.inputs());
    const std::unordered_set<const Value*> dropped(std::from_range, unused);
    if (std::erase_if(inputs, [&](const Value* input) { return dropped.contains(input); }) > 0)
      graph.set_inputs(inputs);
  });
}

}  // namespace

extern const Rule unused_initializer{
    .name = "unused-initializer",
    .summary = "No node reads an initializer or a Constant. A runtime may still fail on its type.",
    .symptom = "Removing initializer 'x'. It is not used by any node and should be removed from the model.",
    .remedy =
        "Remove it. The default of an input stays, since the input would become required. So does a weight that a "
        "quantization annotation or a training graph names.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted =
        [](const Conversions& conversions) {
          return wants_folding(conversions) || !conversions.target().lacked_types().empty();
        },
    .opt_in = OptIn::by_target,
    .on_graph = drop_unused};

}  // namespace onnxfix
