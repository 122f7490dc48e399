#include "retype/half_drift.h"

#include <ranges>

#include "exec/executor.h"
#include "ir/cast.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

bool stays_close(const Trials& trials, const Model& model, std::span<const ReferenceRun> runs,
                 std::span<Node* const> nodes) {
  // Half of what verification allows.
  const double share = std::max(10 * epsilon(DataType::float16), end_to_end_tolerance(model).scaled / 2);
  const std::unordered_set<const Node*> in_half(std::from_range, nodes);
  const std::unique_ptr<Executor> executor = trials.executor();
  executor->adjust_inputs = [&](const Node& node, std::span<Datum> data) {
    for (Datum& datum : in_half.contains(&node) ? data : std::span<Datum>{}) {
      if (!is_float32(datum)) continue;
      const Tensor exact = datum.tensor();
      datum = rounded_to_half(exact);
      exact.bytes().evict();
    }
  };
  executor->adjust_outputs = [&](const Node& node, std::span<const Datum>, std::span<Datum> outputs) {
    executor->adjust_inputs(node, outputs);
  };
  const auto is_close = [&](const Datum& got, const Datum& expected) {
    return !is_float32(expected) || !compare(got, expected, {.relative = share, .scaled = share}).mismatch;
  };
  try {
    return std::ranges::all_of(runs, [&](const ReferenceRun& run) {
      return std::ranges::equal(executor->run(model.graph(), run.inputs), run.outputs, is_close);
    });
  } catch (const Invalid&) {
    return false;  // Rounding has changed a size or an index.
  }
}

}  // namespace

void limit_drift(const Trials& trials, const Model& model, std::span<const ReferenceRun> runs, HalfChoice& choice) {
  const std::span<Node* const> all = choice.nodes;
  if (all.empty() || stays_close(trials, model, runs, all)) return;

  constexpr size_t steps = 16;
  const auto part = [&](size_t kept, bool from_start) {
    const size_t count = all.size() * (steps - kept) / steps;
    return from_start ? all.last(count) : all.first(count);
  };
  std::span<Node* const> best;
  size_t fewest = steps;
  for (const bool from_start : {true, false}) {
    const auto drifts = [&](size_t kept) { return !stays_close(trials, model, runs, part(kept, from_start)); };
    const size_t enough = *std::ranges::partition_point(std::views::iota(size_t{1}, fewest), drifts);
    if (enough < fewest) best = part(fewest = enough, from_start);
  }
  const std::unordered_set<const Node*> moving(std::from_range, best);
  const auto stays = [&](const Node* node) { return !moving.contains(node); };
  choice.kept["errors that grow towards the outputs"].assign_range(all | std::views::filter(stays));
  std::erase_if(choice.nodes, stays);
}

}  // namespace onnxfix
