#include "retype/half_payoff.h"

#include <unordered_set>

#include "retype/half_screening.h"

namespace onnxfix {
namespace {

bool saves_something(const Node& node, Analysis& analysis) {
  return has_trait(node, Trait::contracts) || std::ranges::any_of(node.inputs(), [&](const Value* input) {
           return input && is_large_weight(*input, analysis);
         });
}

std::vector<const Node*> float_neighbors(const Node& node, Analysis& analysis) {
  const auto is_float32 = [&](const Value* value) { return value && analysis.element(*value) == DataType::float32; };
  std::vector<const Node*> neighbors;
  for (const Value* input : node.inputs()) {
    if (is_float32(input)) neighbors.push_back(input->producer());
  }
  for (const Value* output : node.outputs()) {
    if (!is_float32(output)) continue;
    for (const Use& use : output->uses()) neighbors.push_back(use.node);
  }
  return neighbors;
}

}  // namespace

void keep_what_saves_nothing(Analysis& analysis, HalfChoice& choice) {
  std::unordered_set<const Node*> unpaid(std::from_range, choice.nodes);
  std::vector<const Node*> paid;
  std::ranges::copy_if(choice.nodes, std::back_inserter(paid),
                       [&](const Node* node) { return saves_something(*node, analysis); });
  while (!paid.empty()) {
    const Node* node = paid.back();
    paid.pop_back();
    if (unpaid.erase(node) > 0) paid.append_range(float_neighbors(*node, analysis));
  }
  choice.keep_nodes("no saving in bytes or work", [&](const Node* node) { return unpaid.contains(node); });
}

}  // namespace onnxfix
