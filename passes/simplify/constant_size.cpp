// With x of the shape [batch, 3, 224, 224]:
//
//   s = Shape(x)   c = Gather(s, 1)      becomes      c = 3

#include "analysis/symbolic_sizes.h"
#include "simplify/nodes.h"

namespace onnxfix {
namespace {

/// The node's result, if it is known although an input of the node isn't. The other constants follow from weights
/// alone.
LiteralRef known_from_shapes(const Node& node, const std::function<LiteralRef(const Value&)>& content_of) {
  const auto is_open = [&](const Value* input) { return input && !content_of(*input); };
  const bool is_from_shapes = has_trait(node, Trait::reads_shape) || std::ranges::any_of(node.inputs(), is_open);
  return is_from_shapes ? content_of(*node.output()) : nullptr;
}

LiteralRef known_size(const Node& node, Rewriter& rewriter) {
  const Facts& facts = rewriter.analysis.facts(*node.output());
  if (is_float(facts.type.element) || facts.type.rank() > 1) return nullptr;
  if (facts.constant)
    return known_from_shapes(node, [&](const Value& one) { return rewriter.analysis.facts(one).constant; });
  return known_from_shapes(node, [&](const Value& one) { return rewriter.sizes().constant(one); });
}

void store_sizes(Graph& graph, Rewriter& rewriter) {
  for (Node& node : graph.nodes()) {
    if (node.outputs().size() != 1 || !node.output()) continue;
    const LiteralRef size = known_size(node, rewriter);
    if (!size || !is_pure(node, rewriter)) continue;
    rewriter.report(node, "it is {} at every size of the inputs", to_string(size->load().ints())).fix([&] {
      rewriter.replace(node, {rewriter.before(node).constant(size)});
    });
  }
}

}  // namespace

extern const Rule constant_size{
    .name = "constant-size",
    .summary = "A shape, or a number that is computed from shapes, is the same for every input.",
    .remedy =
        "Store it. The sizes are followed as expressions of the dynamic dims, so this works in dynamic models too.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_folding,
    .opt_in = OptIn::by_target,
    .on_graph = store_sizes};

}  // namespace onnxfix
