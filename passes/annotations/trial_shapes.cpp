#include "passes/annotations/trial_shapes.h"

namespace onnxfix {
namespace {

/// It survives the halvings of a convolutional network, and few exporters trace with it.
constexpr int64_t first_size = 192;

/// Puts the inputs' declarations back when it goes.
class SavedInputs {
 public:
  explicit SavedInputs(const Graph& graph) {
    for (Value* input : required_inputs(graph)) saved_.emplace_back(input, input->annotation);
  }
  SavedInputs(const SavedInputs&) = delete;
  SavedInputs& operator=(const SavedInputs&) = delete;
  ~SavedInputs() {
    for (auto& [input, annotation] : saved_) input->annotation = std::move(annotation);
  }

 private:
  std::vector<std::pair<Value*, std::optional<Annotation>>> saved_;
};

}  // namespace

TrialShapes::TrialShapes(Model& model) {
  if (!infer(model, 64) && !infer(model, 0)) sizes_.clear();
}

Type TrialShapes::type(const Value& value) const {
  const auto found = types_.find(&value);
  return found == types_.end() ? Type{} : found->second;
}

bool TrialShapes::infer(Model& model, int64_t step) {
  const SavedInputs saved(model.graph());
  sizes_.clear();
  for (Value* input : required_inputs(model.graph())) {
    if (!input->annotation || !input->annotation->type.dims) continue;
    for (Dim& dim : *input->annotation->type.dims) {
      if (dim.size >= 0) continue;
      // Dims without a name may well have to be equal.
      dim = sizes_.try_emplace(dim.symbol, first_size + step * std::ssize(sizes_)).first->second;
    }
  }
  if (sizes_.empty()) return true;

  Analysis analysis;
  for (const Node& node : model.graph().nodes()) {
    if (analysis.conflict(node)) return false;
  }
  for (const Graph* graph : graphs_within(model.graph())) {
    for (const Value* value : defined_values(*graph)) types_[value] = analysis.type(*value);
  }
  return true;
}

}  // namespace onnxfix
