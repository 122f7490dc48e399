#include "verify/precision_step.h"

#include <ranges>
#include "base/text.h"
#include "trial/reference_runs.h"
#include "trial/stored_outputs.h"
#include "verify/declared_types.h"
#include "verify/interface.h"
#include "verify/records.h"
#include "verify/verify.h"
#include "verify/whole_runs.h"

namespace onnxfix {
namespace {

/// Stored outputs are for the finished model.
TrialOptions without_stored_outputs(TrialOptions options) {
  if (options.test_data) options.test_data->outputs.clear();
  for (TestData& set : options.later_test_data) set.outputs.clear();
  return options;
}

/// The user's own tolerance takes the place of ours for the outputs.
std::optional<std::string> excess(const Subject& subject, const ReferenceRun& reference, const RoundedRun& run) {
  const std::optional<Tolerance>& tolerance = subject.options.tolerance;
  if (!tolerance || std::isinf(run.deviation.share)) {
    const bool is_too_far = run.deviation.share > half_tolerance(subject.lineage.original);
    return is_too_far ? std::optional(run.deviation.description) : std::nullopt;
  }
  Feed expected;
  const Graph& graph = subject.lineage.result.graph();
  for (const auto [value, datum] : std::views::zip(graph.outputs(), reference.outputs)) expected[value->name] = datum;
  return compare_outputs(graph, run.outputs, expected, *tolerance).mismatch;
}

/// Holds the result to one run of the unrounded model after another.
class RoundingCheck {
 public:
  RoundingCheck(const Subject& subject, Verification& record) : subject_(subject), record_(record) {
    executor_.is_strict = true;
    executor_.on_value = [this](const Value& value, const Datum& datum) { traces_.back().add(value, datum); };
  }

  bool matches_test_data = false;

  StageResult judge(const ReferenceRuns& reference) {
    if (!reference.failure_on_users_data.empty()) return Objection{Verdict::differs, reference.failure_on_users_data};
    if (reference.runs.empty()) return Objection{Verdict::unverified, "the model did not run: " + reference.failure};
    for (const ReferenceRun& run : reference.runs) {
      if (StageResult objection = judge(run)) return objection;
    }
    if (flips_ > 0) {
      record_.notes.push_back(fmt::format("float16 tipped {} the other way; the outputs were compared as if it had not",
                                          counted(flips_, "near tie")));
    }
    return check_declared_types(subject_, traces_, record_);
  }

 private:
  StageResult judge(const ReferenceRun& reference) {
    const Lineage& lineage = subject_.lineage;
    traces_.emplace_back();
    const RoundedRun run = run_rounded(reference, lineage.original.graph(), lineage.result.graph(), executor_,
                                       [&](const Value& value) { return lineage.in_result(value); });
    const std::string& inputs = reference.inputs.description;
    if (!std::ranges::contains(record_.runs, inputs)) record_.runs.push_back(inputs);
    if (const auto reason = excess(subject_, reference, run)) {
      return Objection{Verdict::differs, inputs.empty() ? *reason : fmt::format("{} (at {})", *reason, inputs),
                       subject_.all_fixes()};
    }
    flips_ += run.flips;
    record_.end_to_end_diff = std::max(record_.end_to_end_diff.value_or(0), run.max_abs_diff);
    record_.end_to_end_share = std::max(record_.end_to_end_share.value_or(0), run.deviation.share);
    if (!reference.test_data) return std::nullopt;
    const TestDataResult stored = compare_with_test_data(subject_, *reference.test_data, run.outputs, record_);
    matches_test_data = matches_test_data || stored.matches;
    return stored.objection;
  }

  const Subject& subject_;
  Verification& record_;
  Executor executor_;
  std::deque<RunTrace> traces_;
  size_t flips_ = 0;
};

Verification verify_rounding(const Subject& subject, Analysis& of_unrounded) {
  Verification record;
  RoundingCheck check(subject, record);
  StageResult objection = check_interface(subject);
  if (!objection) objection = check.judge(make_reference_runs(subject.lineage.original, of_unrounded, subject.options));
  record.fixes = subject.all_fixes().size();
  record.fixes_exercised = record.runs.empty() ? 0 : record.fixes;
  record.verdict = objection                 ? objection->verdict
                   : check.matches_test_data ? Verdict::matches_test_data
                                             : Verdict::equal;
  if (objection) record_objection(subject, *objection, record);
  return record;
}

}  // namespace

Verification verify_with_precision_step(const Subject& subject, const Model& repaired,
                                        const std::function<Verification(const Subject&)>& verify_other_fixes) {
  const auto converts = [](const Finding& finding) { return finding.footprint.new_precision.has_value(); };
  const auto conversion = std::ranges::find_if(subject.findings, converts);
  const std::span<const Finding> earlier(subject.findings.begin(), conversion);
  Analysis of_repaired;
  of_repaired.refresh(repaired);

  Verification first;
  if (std::ranges::any_of(earlier, &Finding::fixed)) {
    const Lineage lineage(subject.lineage.original, repaired, repaired);
    first = verify_other_fixes({lineage, of_repaired, earlier, without_stored_outputs(subject.options)});
    if (first.verdict == Verdict::differs) return first;
  }
  const Lineage lineage(repaired, subject.lineage.edited, subject.lineage.result);
  const Subject later{lineage, subject.analysis, subject.findings.subspan(earlier.size()), subject.options};
  const bool rounds = conversion->footprint.new_precision == DataType::float16;
  return joined(first, rounds ? verify_rounding(later, of_repaired) : verify(later));
}

}  // namespace onnxfix
