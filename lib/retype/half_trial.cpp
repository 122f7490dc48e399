#include "retype/half_trial.h"

#include <cmath>

#include "retype/half_drift.h"
#include "retype/half_payoff.h"

namespace onnxfix {
namespace {

/// The largest magnitude of each value that the node handles. Some runtimes also sum a norm's squares in float16.
std::vector<double> sizes_within(const Node& node, const Sketches& sketches) {
  std::vector<double> sizes;
  for (const Value* input : node.inputs()) sizes.push_back(sketches.largest(input));
  for (const Value* output : node.outputs()) sizes.push_back(sketches.largest(output));
  if (!has_trait(node, Trait::squares)) return sizes;
  const bool sums_a_map = node.is_any_of({"InstanceNormalization", "GroupNormalization", "MeanVarianceNormalization"});
  sizes.push_back(std::pow(sketches.largest(node.input(0)), 2));
  sizes.push_back(sketches.sum_of_squares(node.input(0), sums_a_map ? 2 : node.attributes().get<int64_t>("axis", -1)));
  return sizes;
}

void keep_what_leaves_the_range(const ReferenceRun& run, const Sketches& sketches, HalfChoice& choice) {
  // Real data may well be bolder than ordinary test inputs. Loud ones are at the limit already.
  const double headroom = run.loudness == Loudness::loud ? 1.5 : 4;
  constexpr double smallest_normal_half = 0x1p-14;
  const auto keep_if_any_size = [&](const std::string& reason, const std::function<bool(double)>& is_unfit) {
    choice.keep_nodes(reason,
                      [&](const Node* node) { return std::ranges::any_of(sizes_within(*node, sketches), is_unfit); });
  };
  keep_if_any_size("overflow", [&](double size) { return size * headroom > largest_half; });
  // A quiet run that is compared shows by itself whether the loss of a few bits matters.
  const double least =
      run.loudness == Loudness::quiet && run.is_compared ? smallest_normal_half / 16 : smallest_normal_half;
  keep_if_any_size("underflow", [&](double size) { return size > 0 && size < least; });
}

/// A node that only range checks have reached was never compared.
void keep_what_no_run_reached(std::span<const Sketches> compared, HalfChoice& choice) {
  const auto was_reached = [&](const Node* node) {
    return std::ranges::any_of(compared, [&](const Sketches& sketches) { return sketches.has_run(*node); });
  };
  const std::string reason = "a branch that no input took";
  choice.keep_nodes(reason, std::not_fn(was_reached));
  choice.keep_weights(
      reason, [&](const Value* weight) { return std::ranges::none_of(weight->uses(), was_reached, &Use::node); });
}

}  // namespace

void try_in_half(const Trials& trials, Rewriter& rewriter, HalfChoice& choice) {
  std::vector<Sketches> compared;
  Sketches current(rewriter.model);
  const auto on_end = [&](const ReferenceRun* run) {
    Sketches finished = std::exchange(current, Sketches(rewriter.model));
    if (run) keep_what_leaves_the_range(*run, finished, choice);
    if (run && run->is_compared) compared.push_back(std::move(finished));
  };
  const RunWatcher watcher{std::bind_front(&Sketches::add, &current), on_end};
  const ReferenceRuns reference = make_reference_runs(rewriter.model, rewriter.analysis, trials.options(), &watcher);
  if (reference.runs.empty()) {
    choice = {.failure = reference.failure};
    return;
  }
  keep_what_no_run_reached(compared, choice);
  keep_what_saves_nothing(rewriter.analysis, choice);
  limit_drift(rewriter, reference, compared, choice);
}

}  // namespace onnxfix
