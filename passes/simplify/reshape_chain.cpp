// With x of the shape [batch, 4, 6]:
//
//   t = Unsqueeze(x, 1)   y = Reshape(t, [0, 24])      becomes      y = Reshape(x, [0, 24])

#include "simplify/patterns.h"
#include "simplify/reshape_target.h"

namespace onnxfix {
namespace {

/// A Transpose keeps the order of the elements too, if the axes that it moves have the size 1.
bool keeps_order(const Node& node, Analysis& analysis) {
  if (!node.is("Transpose")) return node.opset() >= 5;
  const Type& type = analysis.type(*node.input(0));
  std::optional<Ints> order = node.attributes().optional<Ints>("perm");
  if (order) std::erase_if(*order, [&](int64_t axis) { return type.size(axis) == 1; });
  return order && std::ranges::is_sorted(*order);
}

/// onnxruntime's fusion of attention knows the mask by the two Unsqueezes behind the model's input.
bool widens_mask(const Node& first, const Node& second) {
  return first.is("Unsqueeze") && second.is("Unsqueeze") && first.input(0)->is_input();
}

void merge_reshapes(Node& node, Rewriter& rewriter) {
  const Node* first = made_by(node.input(0), {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"}, rewriter);
  if (!first || !node.output() || !is_sound(node, rewriter)) return;
  if (!keeps_order(*first, rewriter.analysis) || !keeps_order(node, rewriter.analysis)) return;
  Value& source = *first->input(0);
  if (have_same_shape(source, *node.output(), rewriter)) {
    rewriter.report(node, "it undoes {}", label(*first)).fix([&] { bypass(node, source, rewriter); });
    return;
  }

  // If others read the first node's result too, that node stays, and another op in this place gains nothing.
  if ((first->output()->uses().size() > 1 && !node.is("Reshape")) || widens_mask(*first, node)) return;
  const std::optional<Ints> target = constant_target(source, node, rewriter);
  if (!target || !may_emit("Reshape", rewriter.analysis.element(source), node.graph(), rewriter.target)) return;
  rewriter.report(node, "one Reshape to {} does this and {}", to_string(*target), label(*first)).fix([&] {
    Emitter emit = rewriter.before(node);
    rewriter.replace(node, {emit("Reshape", {source, emit.ints(*target)})});
  });
}

}  // namespace

extern const Rule reshape_chain{.name = "reshape-chain",
                                .summary = "One node that only changes the shape of a value follows another.",
                                .remedy = "Write one Reshape with a constant target, or nothing if they cancel out.",
                                .phase = Phase::simplification,
                                .severity = Severity::warning,
                                .wanted = wants_simplifying,
                                .opt_in = OptIn::by_target,
                                .ops = {"Flatten", "Reshape", "Squeeze", "Transpose", "Unsqueeze"},
                                .on_node = merge_reshapes};

}  // namespace onnxfix
