// The two rules that --runtime brings. One search serves both (lib/runtime), so the first rule reports for the second
// too.

#include "rewrite/rewriter.h"
#include "runtime/runtime_trials.h"
#include "trial/trials.h"

namespace onnxfix {
namespace {

Report report_fault(Place place, const Fault& fault, const std::string& context, Rewriter& rewriter) {
  const std::string& runtime = rewriter.trials->runtime->runtime.title();
  Report report = rewriter.report(std::move(place), "{} {}{}", runtime, fault.words, context);
  return report.rule(fault.kind == Fault::Kind::rejects ? "runtime-rejects" : "runtime-differs");
}

std::string partner_of(const Culprit& culprit, const Model& model) {
  return culprit.partner_id ? fmt::format(", together with {}", label(model.node(*culprit.partner_id))) : "";
}

/// Says whether any node changed.
bool apply_cures(Model& model, const Diagnosis& diagnosis, Rewriter& rewriter) {
  bool has_cured = false;
  for (const Culprit& culprit : diagnosis.culprits) {
    Node& node = model.node(culprit.node_id);
    const bool is_skipped = culprit.fault.kind == Fault::Kind::differs && rewriter.selection.skips("runtime-differs");
    if (!culprit.cure || node.is_erased() || is_skipped) continue;
    const auto lowered = redraw(node, rewriter.analysis, culprit.cure->draw);
    if (!lowered) continue;
    const std::string context = fmt::format("{}; {}", partner_of(culprit, model), culprit.cure->phrase);
    has_cured |= report_fault(node, culprit.fault, context, rewriter).fix([&] {
      rewriter.keep_spellings();
      lowered->replace(node, rewriter);
    });
  }
  return has_cured;
}

void report_blockers(const Model& model, const Diagnosis& diagnosis, Rewriter& rewriter) {
  for (const Culprit& culprit : diagnosis.culprits) {
    const Node& node = model.node(culprit.node_id);
    if (culprit.cure) continue;
    report_fault(node, culprit.fault, partner_of(culprit, model), rewriter)
        .help("onnxfix knows no other way to write this {} that works there", node.op());
  }
  if (diagnosis.culprits.empty()) report_fault(model, *diagnosis.of_whole, "", rewriter);
}

void fit_to_runtime(Model& model, Rewriter& rewriter) {
  if (!rewriter.trials || !rewriter.trials->runtime || rewriter.has_open_errors()) return;
  RuntimeTrials& trials = *rewriter.trials->runtime;
  try {
    const Diagnosis diagnosis = trials.diagnose(model, rewriter.trials->options().inputs_with_test_data());
    if (diagnosis.of_whole && !apply_cures(model, diagnosis, rewriter)) report_blockers(model, diagnosis, rewriter);
  } catch (const Unsupported& error) {
    rewriter.report(model, "{} can't be asked: {}", trials.runtime.title(), error.what())
        .help("only tensors that NumPy has a type for can be handed over; use --target instead");
  }
}

bool wants_runtime(const Conversions& conversions) { return conversions.asks_runtime; }

}  // namespace

extern const Rule runtime_rejects{
    .name = "runtime-rejects",
    .summary = "The runtime that --runtime or --runtime-command names fails, crashes or hangs on a node.",
    .remedy = "Write the node in another way that the runtime takes and gets right. See docs/runtimes.md.",
    .phase = Phase::annotations,
    .wanted = wants_runtime,
    .on_finished_model = fit_to_runtime};

extern const Rule runtime_differs{
    .name = "runtime-differs",
    .summary = "The runtime that --runtime or --runtime-command names runs a node, but gives other values.",
    .remedy = "Write the node in another way that the runtime gets right. See docs/runtimes.md.",
    .phase = Phase::annotations,
    .wanted = wants_runtime};

}  // namespace onnxfix
