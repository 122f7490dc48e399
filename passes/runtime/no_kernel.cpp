#include "legalize/support.h"
#include "legalize/workaround.h"
#include "rewrite/calls.h"
#include "rewrite/expansion.h"

namespace onnxfix {
namespace {

void go_around(Node& node, Rewriter& rewriter) {
  const auto gap = kernel_gap(node, rewriter);
  if (!gap) return;
  const Conversions& conversions = rewriter.conversions;
  Report report = rewriter.report(node, "{} has no kernel for {}", conversions.target().name, *gap);
  report.severity_by_target();
  if (rewriter.model.find_function(node.op())) {
    // Once its body stands here, with this call's types, it gets findings of its own.
    if (can_inline(node) &&
        (conversions.target().is_named || has_workarounds(expansion(node, rewriter.analysis)->graph(), conversions))) {
      report.fix([&] { inline_call(node, rewriter); });
      return;
    }
  } else if (const auto workaround = find_workaround(node, rewriter.analysis, conversions)) {
    report.fix([&] { workaround->replace(node, rewriter); });
    return;
  }
  if (conversions.target().is_named) {
    report.help("onnxfix knows no way around it; export the model with another op or type there");
  } else {
    report.help("no exact rewrite exists; --target onnxruntime also tries float32 and other opsets");
  }
}

}  // namespace

extern const Rule no_kernel{
    .name = "no-kernel",
    .summary = "The node is valid, but the runtime has no kernel for its op, or none for its element types.",
    .symptom =
        "NOT_IMPLEMENTED : Could not find an implementation for Where(9) node with name 'x'\n"
        "Could not find an implementation for ConvInteger(10) node with name 'Conv_0_quant'\n"
        "Could not find an implementation for Mul(14) node",
    .remedy =
        "Compute exactly the same in a way that it has kernels for: in a wider type (bool in uint8, bfloat16 in "
        "float32), with int8 operands and their zero points moved to uint8, or in simpler ops. Integers never pass "
        "through a float that can't hold them.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .on_node = go_around};

}  // namespace onnxfix
