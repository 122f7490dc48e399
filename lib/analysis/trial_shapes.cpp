#include "analysis/trial_shapes.h"

#include "ir/walk.h"

namespace onnxfix {

TrialShapes::TrialShapes(const Model& model) {
  if (!infer(model, 64) && !infer(model, 0)) sizes_.clear();
}

Type TrialShapes::type(const Value& value) const {
  const auto found = types_.find(&value);
  return found == types_.end() ? Type{} : found->second;
}

/// Each further dim name is `step` larger than the one before.
bool TrialShapes::infer(const Model& model, int64_t step) {
  // It survives the halvings of a convolutional network, and few exporters trace with it.
  constexpr int64_t first_size = 192;
  Analysis analysis;
  sizes_.clear();
  for (const Value* input : required_inputs(model.graph())) {
    Type type = analysis.type(*input);
    if (!type.dims) continue;
    for (Dim& dim : *type.dims) {
      // Dims without a name may well have to be equal.
      if (!dim.size) dim = sizes_.try_emplace(dim.symbol, first_size + step * std::ssize(sizes_)).first->second;
    }
    analysis.assume(*input, {type});
  }
  if (sizes_.empty()) return true;

  for (const Node& node : model.graph().nodes()) {
    if (analysis.conflict(node)) return false;
  }
  for (const Graph* graph : graphs_within(model.graph())) {
    for (const Value* value : defined_values(*graph)) types_[value] = analysis.type(*value);
  }
  return true;
}

}  // namespace onnxfix
