// With x of the shape [batch, seq, 768]:
//
//   Reshape(x, Concat(Shape(x)[0], Shape(x)[1], 12, 64))      becomes      Reshape(x, [0, 0, 12, 64])
//   Reshape(x, Concat(Shape(x)[0] * Shape(x)[1], 768))        becomes      Reshape(x, [-1, 768])

#include "simplify/nodes.h"
#include "simplify/reshape_target.h"

namespace onnxfix {
namespace {

void store_targets(Graph& graph, Rewriter& rewriter) {
  for (Node& node : graph.nodes()) {
    Value* computed = node.is("Reshape") && node.output() ? node.input(1) : nullptr;
    if (!computed || rewriter.analysis.facts(*computed).constant || !is_sound(node, rewriter)) continue;
    const std::optional<Ints> target = constant_target(*node.input(0), node, rewriter);
    if (!target) continue;
    rewriter.report(node, "its target can be the constant {}", to_string(*target)).fix([&] {
      Emitter emit = rewriter.before(node);
      rewriter.replace(node, {emit("Reshape", {node.input(0), emit.ints(*target)})});
    });
  }
}

}  // namespace

extern const Rule computed_reshape_target{
    .name = "computed-reshape-target",
    .summary = "The target of a Reshape is computed from dynamic sizes, although a constant can say the same.",
    .remedy = "Write 0 for a size that the input has on the same axis, and -1 for one other.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .on_graph = store_targets};

}  // namespace onnxfix
