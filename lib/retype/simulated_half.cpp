#include "retype/simulated_half.h"

#include <ranges>
#include <unordered_set>

#include "exec/executor.h"
#include "ir/cast.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

void round_through_half(Datum& datum) {
  if (!is_float32(datum)) return;
  const Tensor exact = datum.tensor();
  datum = cast(cast(exact, DataType::float16), DataType::float32);
  exact.bytes().evict();
}

/// Says where the chosen nodes and weights would round.
class RoundingPlaces {
 public:
  explicit RoundingPlaces(const HalfChoice& choice)
      : nodes_(std::from_range, choice.nodes), weights_(std::from_range, choice.weights) {}

  bool rounds_input(const Node& node, size_t index) const {
    const Value* input = node.input(index);
    if (!nodes_.contains(&node)) return weights_.contains(input);
    // A Gather gives the same if only its result is rounded, and not the whole table.
    if (!input || nodes_.contains(input->producer()) || has_trait(node, Trait::moves)) return false;
    return traits_of(node).role(index) != Role::shape;
  }

  bool rounds_outputs(const Node& node) const {
    const bool only_passes_on = has_trait(node, Trait::moves) && node.input(0) &&
                                !node.is_any_of({"Concat", "Where"}) && nodes_.contains(node.input(0)->producer());
    return nodes_.contains(&node) && !only_passes_on;
  }

 private:
  std::unordered_set<const Node*> nodes_;
  std::unordered_set<const Value*> weights_;
};

}  // namespace

Drift simulate_half(const Model& model, const HalfChoice& choice, std::span<const ReferenceRun> runs,
                    std::span<const Sketches> sketches) {
  const RoundingPlaces places(choice);
  Executor executor;
  executor.adjust_inputs = [&](const Node& node, std::span<Datum> inputs) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (places.rounds_input(node, i)) round_through_half(inputs[i]);
    }
  };
  executor.adjust_outputs = [&](const Node& node, std::span<const Datum>, std::span<Datum> outputs) {
    if (places.rounds_outputs(node)) std::ranges::for_each(outputs, round_through_half);
  };

  Drift worst{{}, Sketches(model)};
  for (const auto [run, exact] : std::views::zip(runs, sketches)) {
    Sketches rounded(model);
    executor.on_value = std::bind_front(&Sketches::add, &rounded);
    const auto itself = [](const Value& value) { return &value; };
    Deviation deviation = run_rounded(run, model.graph(), model.graph(), executor, itself).deviation;
    if (deviation.share > worst.deviation.share) worst = {std::move(deviation), std::move(rounded), &exact};
  }
  return worst;
}

}  // namespace onnxfix
