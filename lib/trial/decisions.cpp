#include "trial/decisions.h"

#include <cmath>
#include <ranges>

#include "ir/cast.h"
#include "ir/magnitude.h"
#include "ir/walk.h"
#include "schema/op_traits.h"
#include "trial/compare.h"

namespace onnxfix {
namespace {

bool holds_floats(const Datum& datum) { return datum.is_tensor() && is_float(datum.tensor().type()); }
bool is_discrete(const Datum& datum) { return datum.is_tensor() && !is_float(datum.tensor().type()); }

/// The error of a decision's operand as a share of how far its elements lie apart. Scores of 1000.1 and 1000.2 that
/// are off by 0.3 are close to the right ones, but no longer tell which is larger.
double share_of_spread(const Tensor& got, const Tensor& exact) {
  const Comparison comparison = compare(cast(got, exact.type()), exact, {.absolute = INFINITY});
  if (comparison.mismatch) return INFINITY;
  if (comparison.max_abs_diff == 0) return 0;
  std::vector<double> numbers = exact.doubles();
  std::erase_if(numbers, [](double number) { return !std::isfinite(number); });
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  return comparison.max_abs_diff / (highest > lowest ? highest - lowest : largest_magnitude(exact));
}

/// Near ties are rare, except in a ranking of many scores.
bool are_too_many(const Node& node, size_t flips, int64_t elements) {
  constexpr double most_of_all = 0.02;
  return !node.is_any_of({"TopK", "NonMaxSuppression"}) &&
         static_cast<double>(flips) > 1 + most_of_all * static_cast<double>(elements);
}

}  // namespace

void Decisions::record(const Node& node, std::span<const Datum> inputs, std::span<const Datum> outputs) {
  if (!node.output() || std::ranges::none_of(inputs, holds_floats) || !node.subgraphs().empty()) return;
  const OpTraits& traits = traits_of(node);
  if (traits.has(Trait::jumps) || (std::ranges::any_of(outputs, is_discrete) && !traits.has(Trait::reads_shape))) {
    turns_[&node].push_back({{std::from_range, inputs}, {std::from_range, outputs}});
  }
}

ImposedDecisions::ImposedDecisions(const Decisions& recorded, const Counterpart& counterpart) {
  for (const auto& [exact, turns] : recorded.turns_) {
    const Value* result = counterpart(*exact->output());
    if (result && result->producer() && result->producer()->op() == exact->op()) {
      scripts_[result->producer()] = {exact, turns};
    }
  }
}

void ImposedDecisions::impose(const Node& node, std::span<const Datum> inputs, std::span<Datum> outputs) {
  const auto found = scripts_.find(&node);
  if (found == scripts_.end() || found->second.turns_left.empty()) return;
  Script& script = found->second;
  const Decisions::Turn& turn = script.turns_left.front();
  script.turns_left = script.turns_left.subspan(1);

  const size_t flips_before = flips;
  judge(*script.exact, turn, inputs, outputs);
  // A decision that came out the same keeps its other outputs, such as a classifier's scores, with their errors.
  if (flips == flips_before) return;
  for (auto [output, recorded] : std::views::zip(outputs, turn.outputs)) output = recorded;
}

void ImposedDecisions::judge(const Node& exact, const Decisions::Turn& turn, std::span<const Datum> inputs,
                             std::span<const Datum> outputs) {
  const bool has_discrete = std::ranges::any_of(turn.outputs, is_discrete);
  size_t flipped = 0;
  int64_t elements = 0;
  for (const auto [got, recorded] : std::views::zip(outputs, turn.outputs)) {
    if (!recorded.is_tensor() || (has_discrete && !is_discrete(recorded))) continue;
    const Comparison comparison = compare(got, recorded, {});
    if (comparison.mismatch) flipped += std::max<size_t>(comparison.differing, 1);
    elements += recorded.tensor().size();
  }
  if (flipped == 0) return;
  flips += flipped;

  const std::string what = fmt::format("{} of {} results of {} flip", flipped, elements, label(exact));
  for (const auto [got, recorded, value] : std::views::zip(inputs, turn.inputs, exact.inputs())) {
    if (!holds_floats(recorded) || !got.is_tensor()) continue;
    const double share = share_of_spread(got.tensor(), recorded.tensor());
    if (share > 0) deviation.keep_worse({are_too_many(exact, flipped, elements) ? INFINITY : share, value, what});
  }
}

}  // namespace onnxfix
