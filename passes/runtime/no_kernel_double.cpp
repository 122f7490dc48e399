#include "legalize/sketch.h"
#include "legalize/support.h"
#include "legalize/workaround.h"

namespace onnxfix {
namespace {

void narrow(Node& node, Rewriter& rewriter) {
  TypeChoice types;
  for (const auto& [variable, type] : bindings_of(node, rewriter.analysis)) {
    if (type == DataType::float64) types[variable] = DataType::float32;
  }
  const auto gap = types.empty() ? std::nullopt : kernel_gap(node, rewriter);
  if (!gap) return;
  const auto narrowed = redraw(node, rewriter.analysis, [&](Sketch& s) { return with_types(s, types); });
  const bool runs = narrowed && has_workarounds(narrowed->graph(), rewriter.conversions);
  // An op that isn't standard is taken apart first, and its parts come back here.
  const auto replacement = runs ? narrowed : lower(node, rewriter.analysis);
  if (!replacement || (!runs && newest_opset(node.op().domain))) return;
  rewriter
      .report(node, "{} has no kernel for {}; it is computed in float32, to about 7 digits", rewriter.target.name, *gap)
      .fix([&] { replacement->replace(node, rewriter); });
}

}  // namespace

extern const Rule no_kernel_double{
    .name = "no-kernel-double",
    .summary = "The runtime has a kernel for the op on float32 but not on doubles, and no exact rewrite exists.",
    .symptom =
        "Could not find an implementation for Conv(11) node with name 'x'\n"
        "Failed to find kernel for FusedConv(1)\n"
        "LSTM operator does not support double yet",
    .remedy = "With --target, cast to float32 around that node alone. This loses precision.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .meaning = Meaning::converted,
    .opt_in = OptIn::by_named_target,
    .on_node = narrow};

}  // namespace onnxfix
