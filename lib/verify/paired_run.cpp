#include "verify/paired_run.h"

#include <ranges>

#include "ir/cast.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// A region in a loop needn't be compared in every iteration.
constexpr int comparisons_per_run = 32;

std::string at_sizes(const TestInputs& inputs) {
  return inputs.description.empty() ? "" : fmt::format(" (at {})", inputs.description);
}

std::vector<Region> regions_of(const Subject& subject) {
  // Only a declared conversion may change an element type, so for others the original needn't be analysed.
  const bool converts = subject.has_fix(Meaning::converted);
  Analysis of_original;
  if (converts) of_original.refresh(subject.lineage.original);
  return find_regions(subject.lineage, subject.findings, [&](const Value& original, const Value& result) {
    if (!converts || !of_original.type(original).is_tensor()) return DataType::undefined;
    const DataType before = of_original.element(original);
    const DataType after = subject.analysis.element(subject.lineage.in_edited(result));
    return is_known(after) && after != before ? before : DataType::undefined;
  });
}

}  // namespace

PairedRun::PairedRun(const Subject& subject)
    : subject_(subject), original_(subject.options.inputs.seed), result_(subject.options.inputs.seed) {
  result_.is_strict = true;
  result_.on_value = [this](const Value& value, const Datum& datum) { traces.back().add(value, datum); };
  for (Region& region : regions_of(subject)) {
    RegionCheck& check = checks.emplace_back(std::move(region), original_, subject.options.tolerance);
    int& comparisons_left = comparisons_left_.emplace_back();
    const auto compare_region = [&check, &comparisons_left](std::span<const Datum> data, const Attributes& arguments) {
      if (comparisons_left == 0 || check.mismatch) return;
      --comparisons_left;
      check.examine(data, arguments);
    };
    result_.add(probes_.emplace_back(check.region.graph, check.watched, compare_region));
  }
}

PairedRun::Outcome PairedRun::run(const TestInputs& inputs) {
  return blaming_failure(run_result(inputs, [](const Region&) { return true; }), inputs);
}

PairedRun::Outcome PairedRun::run_without_comparing(const TestInputs& inputs) {
  return blaming_failure(run_result(inputs, [](const Region&) { return false; }), inputs);
}

StageResult PairedRun::run_towards(const Region& region, const TestInputs& inputs) {
  std::unordered_map<const Node*, bool> conditions;
  for (const Graph* graph = region.graph; graph->owner(); graph = &graph->owner()->graph()) {
    const Node& owner = *graph->owner();
    if (owner.is("If")) conditions[&owner] = owner.attributes().optional<Graph*>("then_branch") == graph;
  }
  result_.choose_branch = [&](const Node& node) {
    const auto forced = conditions.find(&node);
    return forced == conditions.end() ? std::nullopt : std::optional(forced->second);
  };
  // A region around the If would run the original's If, which is not overruled.
  const Outcome outcome = run_result(inputs, [&](const Region& one) { return region.graph->encloses(*one.graph); });
  result_.choose_branch = nullptr;
  return outcome.objection;
}

PairedRun::Outcome PairedRun::run_result(const TestInputs& inputs,
                                         const std::function<bool(const Region&)>& is_compared) {
  for (auto [left, check] : std::views::zip(comparisons_left_, checks)) {
    left = is_compared(check.region) ? comparisons_per_run : 0;
  }
  traces.emplace_back();
  Outcome outcome;
  try {
    outcome.outputs = result_.run(subject_.lineage.result.graph(), inputs.feed);
  } catch (const Unsupported& error) {
    outcome = {.failure = Failure::unsupported, .failure_text = error.what()};
  } catch (const LimitExceeded& error) {
    outcome = {.failure = Failure::over_limit, .failure_text = error.what()};
  } catch (const Error& error) {
    outcome = {.failure = Failure::invalid, .failure_text = error.what()};
    if (const auto* culprit = dynamic_cast<const NodeFailure*>(&error)) outcome.culprit = *culprit;
  }
  const auto differing =
      std::ranges::find_if(checks, [](const RegionCheck& check) { return check.mismatch.has_value(); });
  if (differing != checks.end()) {
    outcome.objection = objection_to(differing->region, Verdict::differs, *differing->mismatch + at_sizes(inputs));
  }
  return outcome;
}

/// Adds an objection if the result failed and the original doesn't.
PairedRun::Outcome PairedRun::blaming_failure(Outcome outcome, const TestInputs& inputs) const {
  const bool is_at_fault = outcome.failure == Failure::invalid || outcome.failure == Failure::unsupported;
  if (!outcome.objection && is_at_fault && !checks.empty() && run_original(inputs.feed)) {
    outcome.objection = objection_to_whole(
        fmt::format("the result fails where the original runs{}: {}", at_sizes(inputs), outcome.failure_text));
  }
  return outcome;
}

std::optional<std::vector<Datum>> PairedRun::run_original(Feed feed) const {
  const Graph& graph = subject_.lineage.original.graph();
  cast_to_declared_types(feed, graph);
  try {
    return Executor(subject_.options.inputs.seed).run(graph, feed);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Objection PairedRun::objection_to_whole(std::string reason) const {
  std::vector<size_t> suspects;
  for (const RegionCheck& check : checks) {
    if (!check.exercised) suspects.append_range(check.region.findings);
  }
  return {Verdict::differs, std::move(reason), suspects.empty() ? subject_.all_fixes() : suspects};
}

Objection objection_to(const Region& region, Verdict verdict, std::string_view reason) {
  return {verdict, fmt::format("{}: {}", location(*region.ends.front().original), reason), region.findings};
}

void fit_to_both_models(Feed& feed, const Lineage& lineage) {
  cast_to_declared_types(feed, lineage.original.graph());
  cast_to_declared_types(feed, lineage.result.graph());
}

void cast_to_declared_types(Feed& feed, const Graph& graph) {
  for (const Value* input : graph.inputs()) {
    const DataType type = input->annotation.value_or(Annotation{}).type.element;
    const auto fed = feed.find(input->name);
    if (fed != feed.end() && fed->second.is_tensor() && is_known(type)) fed->second = cast(fed->second.tensor(), type);
  }
}

}  // namespace onnxfix
