#include "passes/lowering/sketch.h"
#include "passes/runtime/detour.h"
#include "passes/runtime/support.h"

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
  const bool runs = narrowed && has_detours(narrowed->graph(), rewriter.request);
  // An op that isn't standard is taken apart first, and its parts come back here.
  const auto replacement = runs ? narrowed : lower(node, rewriter.analysis);
  if (!replacement || (!runs && newest_opset(node.op().domain))) return;
  rewriter
      .report(node, "{} has no kernel for {}; it is computed in float32, to about 7 digits",
              target_in_force(rewriter.request).name, *gap)
      .fix([&] { replacement->replace(node, rewriter); });
}

bool is_wanted(const Request& request) {
  constexpr std::string_view name = "no-kernel-double";
  return names_target(request) ? opts_into(request, name) : std::ranges::contains(request.select, name);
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
    .wanted = is_wanted,
    .on_node = narrow};

}  // namespace onnxfix
