// A model may begin by undoing what an edit of its input has added, or end likewise. Then neither node is needed:
//
//   x: float16 -> Cast(float) -> Cast(float16) -> Conv      becomes      x: float16 -> Conv

#include "ports.h"
#include "simplify/nodes.h"

namespace onnxfix {
namespace {

bool is_adapted_port(const Value& value, const InterfaceEdits& edits) {
  if (!value.graph().is_main() || (!value.is_input() && !value.is_output())) return false;
  const auto is_about_it = [&](const auto& edit) { return final_name(edits, edit.first) == value.name; };
  return std::ranges::any_of(edits.types, is_about_it) || std::ranges::any_of(edits.transposes, is_about_it);
}

/// Whether the nodes from `start` to `end` stand at such a port, with at most a Cast in between.
bool lies_at_adapted_port(const Value& start, const Value& end, const InterfaceEdits& edits) {
  const Node* before = start.producer();
  const auto leads_to_port = [&](const Use& use) {
    return use.node->is("Cast") && use.node->output() && is_adapted_port(*use.node->output(), edits);
  };
  return is_adapted_port(start, edits) || is_adapted_port(end, edits) ||
         std::ranges::any_of(end.uses(), leads_to_port) ||
         (before && before->is("Cast") && before->input(0) && is_adapted_port(*before->input(0), edits));
}

bool undoes(const Node& second, const Node& first, Analysis& analysis) {
  if (second.is("Cast")) {
    const DataType start = analysis.element(*first.input(0));
    return is_known(start) && start == analysis.element(*second.output()) &&
           holds_all(analysis.element(*first.output()), start);
  }
  const Ints there = first.attributes().get<Ints>("perm", {});
  Ints composed = second.attributes().get<Ints>("perm", {});
  if (there.empty() || there.size() != composed.size()) return false;
  for (int64_t& axis : composed) {
    if (axis < 0 || axis >= std::ssize(there)) return false;
    axis = there[axis];
  }
  return std::ranges::is_sorted(composed);
}

/// The earlier value that the node's result always equals, if there is one.
Value* restored_value(const Node& node, Rewriter& rewriter) {
  Value& operand = *node.input(0);
  if (node.is("Identity")) return can_bypass(node, operand) ? &operand : nullptr;
  const DataType type = rewriter.analysis.element(operand);
  if (node.is("Cast") && is_known(type) && type == rewriter.analysis.element(*node.output())) return &operand;
  const Node* first = operand.producer();
  const bool is_pair = first && first->op() == node.op() && first->input(0) && is_sound(*first, rewriter);
  return is_pair && undoes(node, *first, rewriter.analysis) ? first->input(0) : nullptr;
}

void remove_round_trip(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || !node.output() || !is_sound(node, rewriter)) return;
  Value* source = restored_value(node, rewriter);
  if (!source || !lies_at_adapted_port(*source, *node.output(), rewriter.conversions.edits)) return;
  rewriter.report(node, "it only gives back '{}'", source->name).fix([&] { bypass(node, *source, rewriter); });
}

}  // namespace

extern const Rule needless_adapter{
    .name = "needless-adapter",
    .summary = "The Cast or Transpose that --set-type or --transpose adds is undone by the node next to it.",
    .remedy = "Remove both.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted =
        [](const Conversions& conversions) {
          return !conversions.edits.types.empty() || !conversions.edits.transposes.empty();
        },
    .ops = {"Cast", "Identity", "Transpose"},
    .on_node = remove_round_trip};

}  // namespace onnxfix
