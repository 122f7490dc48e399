#include "analysis/symbolic_sizes.h"
#include "legalize/lowering.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

void spell_out_flattening(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || node.opset() >= 13) return;
  const auto axis = node.attributes().get<int64_t>("axis", 1);
  const Node* source = node.input(0)->producer();
  const auto rank = source && source->is("Flatten") ? 2 : rewriter.analysis.type(*node.input(0)).rank();
  if (axis == -1 || axis + 1 == rank) return;
  // Symbolic sizes know more ranks, and by them the rule no-op would remove the Flatten again.
  if (!rank && axis >= 0 && rewriter.sizes().size(*node.input(0), axis) &&
      !rewriter.sizes().size(*node.input(0), axis + 1))
    return;
  const auto lowered = redraw(node, rewriter.analysis, [&](Sketch& s) {
    Value& rows = s("Flatten", {s.input(0)}, {{"axis", s.opset() < 11 ? s.axis(s.input(0), axis) : axis}});
    Value& y = s(node.op(), {rows}, {{"axis", int64_t{1}}});
    const auto shape = s.analysis().type(s.input(0)).static_shape();
    return Operands{shape ? reshaped_exactly(s, y, s.ints(*shape)) : reshaped_like(s, y, s.input(0))};
  });
  if (!lowered) return;
  rewriter.report(node, "at opset {} it works on all axes from {} on", *node.opset(), axis).fix([&] {
    lowered->replace(node, rewriter);
  });
}

}  // namespace

extern const Rule legacy_softmax{.name = "legacy-softmax",
                                 .summary =
                                     "Before opset 13, Softmax works on all axes from its axis on. Runtimes that know "
                                     "only the later meaning take one axis, and give wrong numbers without an error.",
                                 .remedy = "Spell out Flatten, Softmax and Reshape, which both meanings agree on.",
                                 .phase = Phase::conversions,
                                 .severity = Severity::warning,
                                 .opt_in = OptIn::by_target,
                                 .ops = {"Hardmax", "LogSoftmax", "Softmax"},
                                 .on_node = spell_out_flattening};

}  // namespace onnxfix
