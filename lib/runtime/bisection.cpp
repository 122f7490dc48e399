#include "runtime/bisection.h"

#include <ranges>
#include <unordered_set>

namespace onnxfix {
namespace {

/// It gives what later nodes read. Integers count only as the model's own outputs, since many runtimes can compute with
/// them but not hand them out.
std::optional<Sample> stretch_of(const Sample& sample, std::span<const Node* const> nodes) {
  const std::unordered_set<const Node*> within(std::from_range, nodes);
  const auto is_outside = [&](const Use& use) { return !within.contains(use.node); };
  std::vector<const Value*> results;
  for (const Node* node : nodes) {
    for (const Value* output : node->outputs()) {
      if (!output || !sample.data(*output) || std::ranges::none_of(output->uses(), is_outside)) continue;
      if (output->is_output() || is_float(sample.data(*output)->type())) results.push_back(output);
    }
  }
  return results.empty() ? std::nullopt : sample.cut(nodes, results);
}

/// The least number from `least` to `most` for which `holds` is true. It must be true for `most`.
size_t least_that(size_t least, size_t most, const std::function<bool(size_t)>& holds) {
  return *std::ranges::partition_point(std::views::iota(least, most), std::not_fn(holds));
}

}  // namespace

std::optional<FaultyStretch> first_faulty_stretch(const Sample& sample, Examiner& examiner) {
  const std::vector<const Node*> all = sample.working_nodes();
  const auto fault_in = [&](std::span<const Node* const> nodes) {
    const std::optional<Sample> piece = stretch_of(sample, nodes);
    return piece ? examiner.fault_in_piece(*piece) : std::nullopt;
  };
  if (!fault_in(all)) return std::nullopt;
  const std::span<const Node* const> nodes(all);
  const auto start =
      nodes.first(least_that(1, all.size(), [&](size_t count) { return fault_in(nodes.first(count)).has_value(); }));

  // Most faults lie in the last two or three nodes, so the stretch doubles before it is bisected.
  const auto is_long_enough = [&](size_t length) { return fault_in(start.last(length)).has_value(); };
  size_t too_short = 0;
  size_t enough = 1;
  while (enough < start.size() && !is_long_enough(enough))
    too_short = std::exchange(enough, std::min(2 * enough, start.size()));
  const auto stretch = start.last(least_that(too_short + 1, enough, is_long_enough));
  return FaultyStretch{*stretch_of(sample, stretch), *fault_in(stretch)};
}

}  // namespace onnxfix
