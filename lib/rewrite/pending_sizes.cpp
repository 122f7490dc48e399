#include "rewrite/pending_sizes.h"

#include "ir/walk.h"

namespace onnxfix {

std::vector<PendingSize> pending_sizes(const Model& model, const Conversions& conversions) {
  if (conversions.set_shapes.empty()) return {};
  std::vector<PendingSize> pending;
  for (Value* input : required_inputs(model.graph())) {
    const auto given = conversions.set_shapes.find(input->name);
    if (given == conversions.set_shapes.end() || !input->annotation || !input->annotation->type.is_tensor()) continue;
    const Dims& dims = given->second;
    const Dims declared = input->annotation->type.dims.value_or(Dims(dims.size()));
    if (declared.size() != dims.size()) continue;
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const auto size = conversions.set_dims.find(dims[axis].symbol);
      const Dim wanted = size == conversions.set_dims.end() ? dims[axis] : Dim(size->second);
      if (declared[axis] != wanted) pending.push_back({{input, axis}, declared[axis], wanted});
    }
  }
  return pending;
}

bool hide_pending_sizes(const Model& model, const Conversions& conversions, Analysis& analysis) {
  bool has_hidden = false;
  for (const auto& [place, from, to] : pending_sizes(model, conversions)) {
    Type type = analysis.type(*place.input);
    if (from.size < 1 || !type.dims) continue;
    (*type.dims)[place.axis] = {};
    analysis.assume(*place.input, {type});
    has_hidden = true;
  }
  return has_hidden;
}

}  // namespace onnxfix
