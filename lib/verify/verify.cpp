#include "verify/verify.h"

#include <fmt/ranges.h>

#include <array>
#include <deque>
#include <set>

#include "ir/cast.h"
#include "ir/walk.h"
#include "verify/freed_axes.h"
#include "verify/interface.h"
#include "verify/isolation.h"
#include "verify/stored_outputs.h"

namespace onnxfix {
namespace {

/// The paired run: the result runs whole, and at each region the original's side runs on the result's values.
/// So identical nodes are computed once, and rounding noise doesn't travel on to flip a later ArgMax.
class Verifier {
 public:
  Verifier(const Lineage& lineage, Analysis& analysis, std::span<const Finding> findings, const VerifyOptions& options)
      : lineage_(lineage),
        analysis_(analysis),
        findings_(findings),
        options_(options),
        original_(options.inputs.seed),
        result_(options.inputs.seed),
        freed_(lineage, findings, options) {}

  Verification run() {
    check_interface();
    prepare_regions();
    const bool matched = !differs() && options_.test_data && run_test_data();
    if (!differs() && !checks_.empty() && (!matched || !all_exercised())) run_made_up_inputs();
    Isolation isolation(lineage_, comparable_analysis(), options_.inputs);
    for (RegionCheck& check : checks_) {
      if (!differs() && !check.exercised) isolation.exercise(check);
      if (!differs() && !check.mismatch) isolation.try_above_bounds(check);
      if (!differs() && check.mismatch) blame(Verdict::differs, check.region, *check.mismatch + " (on made-up values)");
    }
    if (!differs() && !freed_.empty()) try_freed_axes();
    conclude(matched);
    return std::move(verification_);
  }

 private:
  bool differs() const { return verification_.verdict == Verdict::differs; }
  bool all_exercised() const { return std::ranges::all_of(checks_, &RegionCheck::exercised); }
  bool any_fix(Meaning meaning) const {
    return std::ranges::any_of(findings_, [&](const Finding& one) { return one.fixed && one.meaning == meaning; });
  }

  /// That of the edited model, at the sizes at which the original has a meaning.
  Analysis& comparable_analysis() { return freed_.empty() ? analysis_ : freed_.analysis_at_old_sizes(); }

  void check_interface() {
    const auto declares = [](const Finding& finding) { return finding.fixed && finding.footprint.changes_interface; };
    if (std::ranges::any_of(findings_, declares)) return;
    if (const auto change = interface_change(lineage_.original.graph(), lineage_.result.graph())) fail_whole(*change);
  }

  void try_freed_axes() {
    const Verification other = freed_.try_other_sizes();
    verification_.runs.append_range(other.runs);
    verification_.notes.append_range(other.notes);
    if (other.verdict != Verdict::equal) blame(other.verdict, freed_.findings(), other.reason);
  }

  void prepare_regions() {
    const bool converts = any_fix(Meaning::converted);
    if (converts) original_analysis_.refresh(lineage_.original);
    const auto original_type = [&](const Value& original, const Value& result) {
      if (!converts || !original_analysis_.type(original).is_tensor()) return DataType::undefined;
      const DataType before = original_analysis_.element(original);
      const DataType after = analysis_.element(lineage_.in_edited(result));
      return is_known(after) && after != before ? before : DataType::undefined;
    };
    for (Region& region : find_regions(lineage_, findings_, original_type)) {
      RegionCheck& check = checks_.emplace_back(std::move(region), original_, options_.tolerance);
      // A region in a loop needn't be compared in every iteration.
      constexpr int most_firings = 32;
      int& firings = firings_.emplace_back();
      result_.add(probes_.emplace_back(check.region.graph, check.watched,
                                       [&](std::span<const Datum> data, const Attributes& arguments) {
                                         if (comparing_ && firings++ < most_firings && !check.mismatch)
                                           check.examine(data, arguments);
                                       }));
    }
  }

  /// The result's outputs, or nothing if it fails. Notes any difference that shows on the way.
  std::optional<std::vector<Datum>> run_whole(const TestInputs& inputs) {
    const std::string at = inputs.description.empty() ? "" : fmt::format(" (at {})", inputs.description);
    std::ranges::fill(firings_, 0);
    std::optional<std::vector<Datum>> outputs;
    try {
      outputs = result_.run(lineage_.result.graph(), inputs.feed);
      if (!std::ranges::contains(verification_.runs, inputs.description))
        verification_.runs.push_back(inputs.description);
    } catch (const Error& error) {
      failure_ = error.what();
      worth_retrying_ = dynamic_cast<const Unsupported*>(&error) == nullptr;
      failed_by_fault_ = dynamic_cast<const LimitExceeded*>(&error) == nullptr;
    }
    for (const RegionCheck& check : checks_) {
      if (check.mismatch && !differs()) blame(Verdict::differs, check.region, *check.mismatch + at);
    }
    if (!outputs && !differs() && failed_by_fault_ && !checks_.empty() && run_original(inputs.feed)) {
      fail_whole(fmt::format("the result fails where the original runs{}: {}", at, failure_));
    }
    return outputs;
  }

  std::optional<std::vector<Datum>> run_original(Feed feed) {
    for (const Value* input : lineage_.original.graph().inputs()) {
      const DataType type = input->annotation.value_or(Annotation{}).type.element;
      const auto fed = feed.find(input->name);
      if (fed != feed.end() && fed->second.is_tensor() && is_known(type))
        fed->second = cast(fed->second.tensor(), type);
    }
    try {
      return Executor(options_.inputs.seed).run(lineage_.original.graph(), feed);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  bool run_test_data() {
    InputOptions inputs = options_.inputs;
    inputs.given.insert_range(options_.test_data->inputs);
    const Graph& graph = lineage_.edited.graph();
    comparing_ = freed_.empty();  // The data may have a size at which the original means nothing.
    const auto outputs = run_whole({make_test_inputs(graph, analysis_, {}, inputs).feed, "the test data"});
    comparing_ = true;
    if (differs()) return false;
    if (!outputs) {
      verification_.verdict = worth_retrying_ && failed_by_fault_ ? Verdict::differs : Verdict::unverified;
      verification_.reason = fmt::format("the result fails on the test data: {}", failure_);
      return false;
    }
    if (options_.test_data->outputs.empty()) return false;
    const Comparison comparison = compare_outputs(graph, *outputs, options_.test_data->outputs,
                                                  options_.tolerance.value_or(end_to_end_tolerance(lineage_.result)));
    if (comparison.mismatch && has_random_ops(lineage_.result)) {
      verification_.notes.emplace_back("the model has random ops, so the stored outputs say nothing about it");
      return false;
    }
    verification_.max_abs_diff = comparison.max_abs_diff;
    if (comparison.mismatch) {
      verification_.verdict = Verdict::differs;
      verification_.reason = "the model doesn't give the stored outputs\n" + *comparison.mismatch;
    }
    return !comparison.mismatch;
  }

  /// A handful of numbers can agree by luck, say by all being positive. A small model gets more seeds.
  bool wants_more_seeds(uint64_t tried) const {
    constexpr int64_t enough_elements = 256;
    if (differs() || verification_.runs.empty() || elements_fed_ == 0 || elements_fed_ >= enough_elements) return false;
    return tried < seeds_for(lineage_.result);
  }

  bool try_inputs(TestInputs inputs) {
    if (differs() || !worth_retrying_) return true;
    narrow_to_original_types(inputs.feed);
    const auto outputs = run_whole(inputs);
    if (!outputs) return false;
    for (const auto& [name, datum] : inputs.feed) elements_fed_ += datum.is_tensor() ? datum.tensor().size() : 1;
    if (!differs() && any_fix(Meaning::converted) && !any_fix(Meaning::supplied)) compare_end_to_end(inputs, *outputs);
    return true;
  }

  void run_made_up_inputs() {
    try {
      InputOptions inputs = freed_.options_at_old_sizes();

      do {
        try_test_inputs(lineage_.edited.graph(), comparable_analysis(), inputs, 2,
                        std::bind_front(&Verifier::try_inputs, this));
      } while (wants_more_seeds(++inputs.seed - options_.inputs.seed));
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      failure_ = error.what();  // No input could be made.
    }
    if (verification_.runs.empty() && !differs()) {
      verification_.notes.push_back(fmt::format("the whole model did not run: {}", failure_));
    }
  }

  /// An input whose type was widened is only meant for values that the old type could hold.
  void narrow_to_original_types(Feed& feed) const {
    for (const Value* input : lineage_.original.graph().inputs()) {
      const DataType type = input->annotation.value_or(Annotation{}).type.element;
      const auto fed = feed.find(input->name);
      if (fed == feed.end() || !fed->second.is_tensor() || !is_known(type)) continue;
      fed->second = cast(cast(fed->second.tensor(), type), fed->second.tensor().type());
    }
  }

  /// Small losses in each region may add up, so a conversion of types is also judged by the model's outputs.
  void compare_end_to_end(const TestInputs& inputs, std::span<const Datum> outputs) {
    const auto expected = run_original(inputs.feed);
    if (!expected) return;
    const Tolerance tolerance = std::ranges::max(
        {end_to_end_tolerance(lineage_.original), end_to_end_tolerance(lineage_.result)}, {}, &Tolerance::scaled);
    for (size_t i = 0; i < std::min(outputs.size(), expected->size()); ++i) {
      const Datum& wanted = (*expected)[i];
      // An index or a label flips at a near tie. The regions before it have been compared exactly.
      if (!wanted.is_tensor() || !outputs[i].is_tensor() || !is_float(wanted.tensor().type())) continue;
      const Comparison comparison =
          compare(cast(outputs[i].tensor(), wanted.tensor().type()), wanted, options_.tolerance.value_or(tolerance));
      verification_.end_to_end_diff = std::max(verification_.end_to_end_diff.value_or(0), comparison.max_abs_diff);
      if (comparison.mismatch && std::ranges::any_of(checks_, &RegionCheck::original_loses_precision)) {
        const std::string note =
            "the original overflows or loses precision in its narrower types, so the outputs differ";
        if (!std::ranges::contains(verification_.notes, note)) verification_.notes.push_back(note);
      } else if (comparison.mismatch && !differs()) {
        fail_whole(fmt::format("the output '{}' differs: {}", lineage_.original.graph().outputs()[i]->name,
                               *comparison.mismatch));
      }
    }
  }

  void blame(Verdict verdict, const std::vector<size_t>& findings, const std::string& what) {
    std::set<std::string> rules;
    for (const size_t index : findings) rules.insert(findings_[index].rule);
    verification_.verdict = verdict;
    verification_.rules.assign_range(rules);
    verification_.reason = rules.empty() ? fmt::format("a change that no rule reported: {}", what)
                                         : fmt::format("{}: {}", fmt::join(rules, ", "), what);
  }

  void blame(Verdict verdict, const Region& region, const std::string& what) {
    blame(verdict, region.findings, fmt::format("{}: {}", location(*region.ends.front().original), what));
  }

  /// For a difference that no single region accounts for: the suspects are those that have not been cleared.
  void fail_whole(const std::string& what) {
    std::vector<size_t> suspects;
    for (const RegionCheck& check : checks_) {
      if (!check.exercised) suspects.append_range(check.region.findings);
    }
    for (size_t i = 0, cleared = suspects.empty(); cleared && i < findings_.size(); ++i) {
      if (findings_[i].fixed) suspects.push_back(i);
    }
    blame(Verdict::differs, suspects, what);
  }

  void conclude(bool matched) {
    std::set<size_t> unexercised;
    for (const RegionCheck& check : checks_) {
      verification_.max_abs_diff = std::max(verification_.max_abs_diff, check.max_abs_diff);
      if (check.region.meaning == Meaning::supplied)
        verification_.supplied.push_back(location(*check.region.ends[0].original));
      if (check.exercised) continue;
      unexercised.insert_range(check.region.findings);
      if (verification_.verdict != Verdict::unchanged) continue;
      blame(Verdict::unverified, check.region,
            fmt::format("the fix could not be exercised: {}\n--test-data or --input may get there; "
                        "--allow-unverified writes the model anyway",
                        check.obstacle));
    }
    verification_.regions = checks_.size();
    verification_.fixes = static_cast<size_t>(std::ranges::count_if(findings_, &Finding::fixed));
    verification_.fixes_exercised = verification_.fixes - unexercised.size();
    if (verification_.verdict != Verdict::unchanged) return;
    if (matched) {
      verification_.verdict = Verdict::matches_test_data;
    } else if (verification_.fixes > 0) {
      verification_.verdict = verification_.supplied.empty() ? Verdict::equal : Verdict::runs;
    }
  }

  const Lineage& lineage_;
  Analysis& analysis_;
  Analysis original_analysis_;
  std::span<const Finding> findings_;
  const VerifyOptions& options_;
  Executor original_;
  Executor result_;
  FreedAxes freed_;
  bool comparing_ = true;
  std::deque<RegionCheck> checks_;
  std::deque<Probe> probes_;
  std::deque<int> firings_;
  int64_t elements_fed_ = 0;

  /// Of the last whole run that failed.
  std::string failure_;
  bool worth_retrying_ = true;
  bool failed_by_fault_ = true;
  Verification verification_;
};

}  // namespace

std::string_view format_as(Verdict verdict) {
  constexpr std::array names{"unchanged", "equal", "matches-test-data", "runs", "unverified", "differs"};
  return names.at(static_cast<size_t>(verdict));
}

Verification verify(const Lineage& lineage, Analysis& analysis, std::span<const Finding> findings,
                    const VerifyOptions& options) {
  return Verifier(lineage, analysis, findings, options).run();
}

}  // namespace onnxfix
