#include "verify/verify.h"

#include <set>

#include "ir/walk.h"
#include "verify/declared_types.h"
#include "verify/interface.h"
#include "verify/isolation.h"
#include "verify/large_ids.h"
#include "verify/records.h"
#include "verify/stress.h"
#include "verify/whole_runs.h"

namespace onnxfix {
namespace {

/// What the stages have come to so far.
struct Judgement {
  StageResult objection;
  bool matches_test_data = false;

  bool differs() const { return objection && objection->verdict == Verdict::differs; }

  /// A difference outweighs a doubt. Of two that weigh the same, the first is kept.
  void add(StageResult result) {
    if (result && (!objection || result->verdict > objection->verdict)) objection = std::move(result);
  }
};

StageResult run_regions_alone(PairedRun& paired, Isolation& isolation) {
  for (RegionCheck& check : paired.checks) {
    if (!check.exercised) isolation.exercise(check);
    if (!check.mismatch) isolation.try_above_slice_bounds(check);
    if (check.mismatch) return objection_to(check.region, Verdict::differs, *check.mismatch + " (on made-up values)");
  }
  return std::nullopt;
}

StageResult require_all_exercised(const PairedRun& paired) {
  const auto missed = std::ranges::find(paired.checks, false, &RegionCheck::exercised);
  if (missed == paired.checks.end()) return std::nullopt;
  return objection_to(missed->region, Verdict::unverified,
                      fmt::format("the fix could not be exercised: {}\n--test-data or --input may get there; "
                                  "--allow-unverified writes the model anyway",
                                  missed->obstacle));
}

Judgement run_stages(const Subject& subject, PairedRun& paired, Verification& record) {
  FreedAxes freed(subject);
  Judgement judgement{check_interface(subject)};
  if (!judgement.differs() && subject.options.test_data) {
    const TestDataResult result = run_test_data(subject, paired, freed, record);
    judgement.add(result.objection);
    judgement.matches_test_data = result.matches;
  }
  const bool has_run = judgement.matches_test_data || (paired.checks.empty() && !record.runs.empty());
  const bool has_enough = has_run && std::ranges::all_of(paired.checks, &RegionCheck::exercised);
  if (!judgement.differs() && !has_enough) judgement.add(run_made_up_inputs(subject, paired, freed, record));
  // With freed axes, those runs were at the old sizes, which the result may no longer declare.
  if (!judgement.differs() && freed.empty()) judgement.add(check_declared_types(subject, paired.traces, record));
  if (!judgement.differs()) judgement.add(run_large_ids(subject, paired, freed));
  if (!judgement.differs()) judgement.add(run_untaken_branches(subject, paired, freed));

  Analysis& analysis = freed.analysis_at_old_sizes();
  Isolation isolation(subject.lineage, analysis, paired.traces, subject.options.inputs.seed);
  if (!judgement.differs()) judgement.add(run_regions_alone(paired, isolation));
  if (!judgement.differs()) judgement.add(stress_regions(subject, paired, isolation, analysis));
  if (!judgement.differs()) judgement.add(freed.try_other_sizes(record));
  judgement.add(require_all_exercised(paired));
  return judgement;
}

void record_regions(const Subject& subject, const PairedRun& paired, Verification& record) {
  std::set<size_t> unexercised;
  for (const RegionCheck& check : paired.checks) {
    const Region& region = check.region;
    record.max_abs_diff = std::max(record.max_abs_diff, check.max_abs_diff);
    if (region.meaning == Meaning::supplied) record.supplied.push_back(location(*region.ends.front().original));
    if (!check.exercised) unexercised.insert_range(region.findings);
  }
  record.regions = paired.checks.size();
  record.fixes = subject.all_fixes().size();
  record.fixes_exercised = record.fixes - unexercised.size();
}

Verdict verdict_of(const Judgement& judgement, const Verification& record) {
  if (judgement.objection) return judgement.objection->verdict;
  if (judgement.matches_test_data) return Verdict::matches_test_data;
  if (record.fixes == 0) return Verdict::unchanged;
  return record.supplied.empty() ? Verdict::equal : Verdict::runs;
}

}  // namespace

std::string_view format_as(Verdict verdict) {
  constexpr std::array names{"unchanged", "equal", "matches-test-data", "runs", "unverified", "differs"};
  return names.at(static_cast<size_t>(verdict));
}

Verification verify(const Subject& subject) {
  Verification record;
  PairedRun paired(subject);
  const Judgement judgement = run_stages(subject, paired, record);
  record_regions(subject, paired, record);
  if (judgement.objection) record_objection(subject, *judgement.objection, record);
  record.verdict = verdict_of(judgement, record);
  return record;
}

}  // namespace onnxfix
