#include "verify/two_steps.h"

#include "verify/records.h"
#include "verify/verify.h"

namespace onnxfix {
namespace {

Verification verify_freeing(const Subject& subject, const Model& freed, std::span<const Finding> findings) {
  const Lineage lineage(subject.lineage.original, freed, freed);
  Analysis analysis;
  analysis.refresh(freed);
  // Test data is for the finished model.
  const TrialOptions options{.inputs = subject.options.inputs, .tolerance = subject.options.tolerance};
  return verify({lineage, analysis, findings, options});
}

/// With each freed dim that is still dynamic pinned to a multiple of its old size, unless the user has pinned it.
TrialOptions with_sizes_pinned(TrialOptions options, std::span<const Finding> findings, int64_t multiple) {
  for (const Finding& finding : findings) {
    for (const FreedAxis& axis : finding.footprint.freed) {
      if (!axis.new_size) options.inputs.dims.try_emplace(axis.symbol, axis.size * multiple);
    }
  }
  return options;
}

Verification verify_later_fixes(const Subject& subject, const Model& freed, size_t first_finding) {
  const Lineage lineage(freed, subject.lineage.edited, subject.lineage.result);
  const auto verify_with = [&](const TrialOptions& options) {
    return verify({lineage, subject.analysis, subject.findings.subspan(first_finding), options});
  };
  Verification record = verify_with(subject.options);
  // The usual small sizes may not suit a model with windows or patches.
  for (const int64_t multiple : {2, 1}) {
    const TrialOptions pinned = with_sizes_pinned(subject.options, subject.findings, multiple);
    const bool is_new = pinned.inputs.dims != subject.options.inputs.dims;
    if (is_new && record.runs.empty() && record.verdict != Verdict::differs) record = verify_with(pinned);
  }
  return record;
}

/// A run with fixed sizes has no description of its own.
void describe_runs(Verification& record, const std::string& sizes) {
  std::ranges::replace(record.runs, std::string(), sizes);
}

}  // namespace

Verification verify_in_two_steps(const Subject& subject, const Model& freed) {
  const auto frees = [](const Finding& finding) { return !finding.footprint.freed.empty(); };
  const auto last_freeing = std::ranges::find_last_if(subject.findings, frees).begin();
  const auto count = static_cast<size_t>(last_freeing - subject.findings.begin()) + 1;

  Verification first = verify_freeing(subject, freed, subject.findings.first(count));
  if (first.verdict == Verdict::differs) return first;
  Verification second = verify_later_fixes(subject, freed, count);
  if (second.runs.empty() && second.verdict < Verdict::unverified) {
    second.verdict = Verdict::unverified;
    second.reason = "the result did not run at the new sizes";
  }
  describe_runs(first, "the old sizes");
  describe_runs(second, "the new sizes");
  return joined(first, second);
}

}  // namespace onnxfix
