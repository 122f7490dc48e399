#include "rewrite/stored_tensor.h"

namespace onnxfix {

void StoredTensor::replace(Literal other) const {
  const LiteralRef stored = std::make_shared<Literal>(std::move(other));
  weight ? weight->set_initializer(stored) : node->set_attribute(attribute, stored);
}

std::vector<StoredTensor> stored_tensors(const Model& model) {
  std::vector<StoredTensor> tensors;
  for (const Graph* graph : all_graphs(model)) {
    for (Value* weight : graph->initializers()) tensors.push_back({weight->initializer(), weight});
    for (Node& node : graph->nodes()) {
      for (const Attribute& attribute : node.attributes()) {
        const auto* literal = std::get_if<LiteralRef>(&attribute.value);
        if (literal) tensors.push_back({*literal, nullptr, &node, attribute.name});
      }
    }
  }
  return tensors;
}

std::map<std::string, std::vector<StoredTensor>> missing_tensors(const Model& model) {
  std::map<std::string, std::vector<StoredTensor>> missing;
  for (const StoredTensor& tensor : stored_tensors(model)) {
    if (tensor.is_missing()) missing[tensor.literal->external->location()].push_back(tensor);
  }
  return missing;
}

}  // namespace onnxfix
