#include "retype/half_rounding_trial.h"

#include <ranges>

#include "ir/cast.h"
#include "retype/half_precision.h"
#include "trial/compare.h"

namespace onnxfix {
namespace {

bool is_worth_rounding(const Node& node, Analysis& analysis) {
  // Rounding a larger weight costs more than the node does, and its errors average out.
  constexpr int64_t largest_rounded_weight = 1 << 14;
  const auto is_large_weight = [&](const Value* input) {
    const LiteralRef constant = input ? analysis.facts(*input).constant : nullptr;
    return constant && element_count(constant->shape()) > largest_rounded_weight;
  };
  const bool only_copies = has_trait(node, Trait::moves) || node.is("Relu");
  return !only_copies && node.subgraphs().empty() && std::ranges::none_of(node.inputs(), is_large_weight);
}

}  // namespace

RoundingTrial::RoundingTrial(const Trials& trials, Executor& watched, std::span<Node* const> nodes, Analysis& analysis)
    : executor_(trials.executor()) {
  for (const Node* node : nodes) {
    if (!is_worth_rounding(*node, analysis)) continue;
    std::vector<const Value*> values;
    std::ranges::remove_copy(node->inputs(), std::back_inserter(values), nullptr);
    std::ranges::remove_copy(node->outputs(), std::back_inserter(values), nullptr);
    const auto fire = [=, this](std::span<const Datum> data, const Attributes&) { run_rounded(*node, values, data); };
    watched.add(probes_.emplace_back(&node->graph(), values, fire));
  }
}

void RoundingTrial::run_rounded(const Node& node, std::span<const Value* const> values, std::span<const Datum> data) {
  // A node in a long loop needn't be tried in every iteration.
  constexpr int most_runs = 256;
  if (run_counts_[&node]++ >= most_runs || sensitive_.contains(&node)) return;

  Bindings rounded;
  size_t input_count = 0;
  for (; input_count < values.size() && values[input_count]->producer() != &node; ++input_count) {
    const Datum& datum = data[input_count];
    rounded[values[input_count]] = is_float32(datum) ? rounded_to_half(datum.tensor()) : datum;
  }
  // This is stricter than verification, which sees other values.
  const double unit = epsilon(DataType::float16);
  const Tolerance tolerance{.relative = 4 * unit, .scaled = 2 * unit};
  try {
    const std::vector<Datum> results = executor_->evaluate(values.subspan(input_count), rounded);
    for (const auto [result, exact] : std::views::zip(results, data.subspan(input_count))) {
      if (compare(result, exact, tolerance).mismatch) sensitive_.insert(&node);
    }
  } catch (const Invalid&) {
    sensitive_.insert(&node);  // Rounding has changed a size or an index.
  }
}

/// A sensitive node gains nothing from float32 if its producers have rounded its inputs already. Where large values
/// cancel, as in (x + 1000) - 1000, that goes for every node upstream whose result is about as large.
std::unordered_set<const Node*> RoundingTrial::imprecise_nodes(Graph& graph, const HalfRanges& ranges) const {
  std::unordered_set<const Node*> imprecise;
  // For each producer that must stay exact: how large one of its inputs has to be to need the same.
  std::unordered_map<const Node*, double> thresholds;
  for (const Node* node : nodes_within(graph) | std::views::reverse) {
    const bool is_origin = sensitive_.contains(node) && !ranges.problem(*node);
    if (!is_origin && !thresholds.contains(node)) continue;
    imprecise.insert(node);

    double largest_input = 0;
    for (const Value* input : node->inputs()) largest_input = std::max(largest_input, ranges.largest(input));
    const double threshold =
        is_origin ? std::max(largest_input / 4, 4 * ranges.largest(node->output())) : thresholds[node];
    for (const Value* input : node->inputs()) {
      if (!input || !input->producer() || (!is_origin && ranges.largest(input) < threshold)) continue;
      double& known = thresholds.try_emplace(input->producer(), threshold).first->second;
      known = std::min(known, threshold);
    }
  }
  return imprecise;
}

}  // namespace onnxfix
