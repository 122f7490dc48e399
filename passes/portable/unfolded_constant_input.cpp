#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool is_needed_at_load_time(Role role) { return role == Role::shape || role == Role::axes || role == Role::bound; }

void fold_operands(Node& node, Rewriter& rewriter) {
  // Runtimes that want one such operand constant want all but the data so, such as the filler of Pad.
  const std::vector<Role>& roles = traits_of(node).roles;
  if (std::ranges::none_of(roles, is_needed_at_load_time)) return;
  const size_t first = is_needed_at_load_time(roles.front()) ? 0 : 1;
  for (size_t i = first; i < node.inputs().size(); ++i) {
    const Value* input = node.input(i);
    if (!input || !input->producer() || input->producer()->is("Constant")) continue;
    // A quantized runtime looks for the DequantizeLinear.
    const LiteralRef content = rewriter.analysis.facts(*input).constant;
    if (!content || input->producer()->is("DequantizeLinear")) continue;
    rewriter.report(node, "its input '{}' is computed, but always the same", input->name).fix([&] {
      node.set_input(i, &rewriter.before(node).constant(content));
    });
  }
}

}  // namespace

extern const Rule unfolded_constant_input{
    .name = "unfolded-constant-input",
    .summary =
        "An operand that small runtimes need at load time, such as the pads of Pad, is a constant that a chain of "
        "nodes computes.",
    .symptom = "Assertion failed: inputs.at(1).is_weights()\nResize scales must be an initializer!",
    .remedy = "Store its value. What depends on a dynamic dim, a random op or an input with a default stays as it is.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_node = fold_operands};

}  // namespace onnxfix
