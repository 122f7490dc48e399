//   c = Constant<value = [1, 2]>()      becomes      the initializer c = [1, 2]

#include "simplify/nodes.h"

namespace onnxfix {
namespace {

void make_initializers(Graph& graph, Rewriter& rewriter) {
  // A function has no initializers, and before IR 4 each would have to be an input.
  if (graph.function() || rewriter.model.ir_version < 4) return;
  for (Node& node : graph.nodes()) {
    Value* value = node.is("Constant") ? node.output() : nullptr;
    const LiteralRef content = stored_content(value, rewriter);
    if (!content || content->sparse || value->is_output() || !is_sound(node, rewriter)) continue;
    rewriter.report(node, "it can be an initializer").fix([&] {
      node.erase();
      value->set_initializer(content);
    });
  }
}

}  // namespace

extern const Rule constant_node{
    .name = "constant-node",
    .summary = "A Constant node holds what an initializer can hold.",
    .remedy = "Make it an initializer of the same name. Those in functions, and those that are outputs, stay nodes.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .on_graph = make_initializers};

}  // namespace onnxfix
