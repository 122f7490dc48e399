#include "verify/whole_runs.h"

#include <ranges>
#include <set>

#include "ir/cast.h"
#include "ir/walk.h"
#include "trial/stored_outputs.h"
#include "verify/incurable.h"

namespace onnxfix {
namespace {

using RunFailure = PairedRun::Failure;

void add_once(Strings& list, const std::string& item) {
  if (!std::ranges::contains(list, item)) list.push_back(item);
}

/// Small losses in each region may add up, so a conversion of types is also judged by the model's outputs.
StageResult compare_end_to_end(const Subject& subject, const PairedRun& paired, const Feed& feed,
                               std::span<const Datum> outputs, Verification& record) {
  const auto expected = paired.run_original(feed);
  if (!expected) return std::nullopt;
  const Lineage& lineage = subject.lineage;
  const Tolerance tolerance = subject.options.tolerance.value_or(std::ranges::max(
      {end_to_end_tolerance(lineage.original), end_to_end_tolerance(lineage.result)}, {}, &Tolerance::scaled));

  for (const auto [got, wanted, value] : std::views::zip(outputs, *expected, lineage.original.graph().outputs())) {
    // An index or a label flips at a near tie. The regions before it have been compared exactly.
    if (!wanted.is_tensor() || !got.is_tensor() || !is_float(wanted.tensor().type())) continue;
    const Comparison comparison = compare(cast(got.tensor(), wanted.tensor().type()), wanted, tolerance);
    record.end_to_end_diff = std::max(record.end_to_end_diff.value_or(0), comparison.max_abs_diff);
    if (!comparison.mismatch) continue;
    if (std::ranges::none_of(paired.checks, &RegionCheck::original_loses_precision)) {
      return paired.objection_to_whole(fmt::format("the output '{}' differs: {}", value->name, *comparison.mismatch));
    }
    add_once(record.notes, "the original overflows or loses precision in its narrower types, so the outputs differ");
  }
  return std::nullopt;
}

/// Tries one set of made-up inputs after another, and keeps the first objection.
class MadeUpRuns {
 public:
  MadeUpRuns(const Subject& subject, PairedRun& paired, Verification& record)
      : subject_(subject), paired_(paired), record_(record) {}

  StageResult objection;
  /// Of the last run that failed.
  std::string failure;
  std::vector<NodeFailure> culprits;

  /// False if inputs of other sizes are worth a try.
  bool attempt(TestInputs inputs) {
    if (objection || is_hopeless_ || has_seen_enough()) return true;
    fit_to_both_models(inputs.feed, subject_.lineage);
    const PairedRun::Outcome outcome = paired_.run(inputs);
    objection = outcome.objection;
    if (outcome.failure != RunFailure::none) {
      failure = outcome.failure_text;
      culprits.push_back(outcome.culprit);
      is_hopeless_ = outcome.failure == RunFailure::unsupported;
      return false;
    }
    add_once(record_.runs, inputs.description);
    if (!paired_.working_sizing) paired_.working_sizing = inputs.sizing;
    elements_fed_ += inputs.element_count();
    if (!objection && subject_.has_fix(Meaning::converted) && !subject_.has_fix(Meaning::supplied)) {
      objection = compare_end_to_end(subject_, paired_, inputs.feed, outcome.outputs, record_);
    }
    return true;
  }

  /// A handful of numbers can agree by luck, say by all being positive.
  bool wants_another_seed() const {
    constexpr int64_t enough_elements = 256;
    return !objection && !has_seen_enough() && elements_fed_ > 0 && elements_fed_ < enough_elements;
  }

 private:
  /// With nothing to compare, it is enough to see the model run once.
  bool has_seen_enough() const { return paired_.checks.empty() && paired_.working_sizing; }

  const Subject& subject_;
  PairedRun& paired_;
  Verification& record_;
  int64_t elements_fed_ = 0;
  /// The model has an op that the executor lacks, so no input will do.
  bool is_hopeless_ = false;
};

TestDataResult run_test_set(const Subject& subject, const TrialOptions& options, PairedRun& paired,
                            const FreedAxes& freed, Verification& record) {
  const std::string& name = options.test_data->name;
  const Graph& graph = subject.lineage.edited.graph();
  const TestInputs inputs{make_test_inputs(graph, subject.analysis, {}, options.inputs_with_test_data()).feed,
                          name.empty() ? "the test data" : name};
  // The data may have a size at which the original means nothing.
  const PairedRun::Outcome outcome = freed.empty() ? paired.run(inputs) : paired.run_without_comparing(inputs);
  if (outcome.failure == RunFailure::none) record.runs.push_back(inputs.description);
  if (outcome.objection) return {.objection = outcome.objection};
  if (outcome.failure != RunFailure::none) {
    return {.objection =
                Objection{outcome.failure == RunFailure::invalid ? Verdict::differs : Verdict::unverified,
                          fmt::format("the result fails on {}: {}", inputs.description, outcome.failure_text)}};
  }
  return compare_with_test_data(subject, *options.test_data, outcome.outputs, record);
}

}  // namespace

TestDataResult compare_with_test_data(const Subject& subject, const TestData& set, std::span<const Datum> outputs,
                                      Verification& record) {
  if (set.outputs.empty()) return {};
  const Tolerance tolerance = subject.options.tolerance.value_or(end_to_end_tolerance(subject.lineage.result));
  const Comparison comparison = compare_outputs(subject.lineage.edited.graph(), outputs, set.outputs, tolerance);
  if (comparison.mismatch && has_random_ops(subject.lineage.result)) {
    add_once(record.notes, "the model has random ops, so the stored outputs say nothing about it");
    return {};
  }
  record.max_abs_diff = std::max(record.max_abs_diff, comparison.max_abs_diff);
  if (!comparison.mismatch) return {.matches = true};
  return {.objection = Objection{Verdict::differs,
                                 fmt::format("the model doesn't give the stored outputs{}\n{}",
                                             set.name.empty() ? "" : " of " + set.name, *comparison.mismatch)}};
}

TestDataResult run_test_data(const Subject& subject, PairedRun& paired, const FreedAxes& freed, Verification& record) {
  TestDataResult all;
  for (const TrialOptions& options : subject.options.for_each_test_set()) {
    TestDataResult one = run_test_set(subject, options, paired, freed, record);
    if (one.objection && one.objection->verdict == Verdict::differs) return one;
    if (!all.objection) all.objection = std::move(one.objection);
    all.matches = all.matches || one.matches;
  }
  return all;
}

StageResult run_made_up_inputs(const Subject& subject, PairedRun& paired, FreedAxes& freed, Verification& record) {
  MadeUpRuns runs(subject, paired, record);
  InputOptions options = freed.options_at_old_sizes();
  const uint64_t last_seed = options.seed + seeds_for(subject.lineage.result);
  const Graph& graph = subject.lineage.edited.graph();
  try {
    do {
      try_test_inputs(graph, freed.analysis_at_old_sizes(), options, 2, std::bind_front(&MadeUpRuns::attempt, &runs));
    } while (runs.wants_another_seed() && ++options.seed != last_seed);
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    runs.failure = error.what();  // No input could be made.
  }
  if (!record.runs.empty() || runs.objection) return runs.objection;

  // What the user gave or pinned may be what it fails on.
  const bool was_free_to_choose = options.given.empty() && options.dims.empty();
  if (was_free_to_choose && is_incurable(runs.culprits, subject.lineage, subject.analysis)) {
    const NodeFailure& culprit = runs.culprits.front();
    record.incurable = {location(*culprit.node), fmt::format("{}: {}", culprit.node->op(), culprit.cause)};
  } else {
    record.notes.push_back("the whole model did not run: " + runs.failure);
  }
  return std::nullopt;
}

StageResult run_untaken_branches(const Subject& subject, PairedRun& paired, FreedAxes& freed) {
  // Each costs a run of the model, and a region that is left can still run alone.
  constexpr size_t most_branches = 16;
  std::set<const Graph*> tried;
  StageResult objection;
  for (const RegionCheck& check : paired.checks) {
    const Graph& branch = *check.region.graph;
    const bool is_branch = branch.owner() && branch.owner()->is("If");
    if (!is_branch || check.was_reached || tried.size() == most_branches || !tried.insert(&branch).second) continue;
    const auto attempt = [&](TestInputs inputs) {
      fit_to_both_models(inputs.feed, subject.lineage);
      objection = paired.run_towards(check.region, inputs);
      const auto is_left = [&](const RegionCheck& one) { return one.region.graph == &branch && !one.was_reached; };
      return objection || std::ranges::none_of(paired.checks, is_left);
    };
    try {
      try_test_inputs(subject.lineage.edited.graph(), freed.analysis_at_old_sizes(), freed.options_at_old_sizes(), 1,
                      attempt);
    } catch (const Error&) {
      break;  // No input can be made.
    }
    if (objection) break;
  }
  return objection;
}

}  // namespace onnxfix
