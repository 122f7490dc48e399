#include "reshape/two_sizes.h"

#include "trial/sizing.h"

namespace onnxfix {
namespace {

/// A prime that models have no use for, so that the grown axis can be told from all others.
constexpr int64_t growth = 13;

}  // namespace

TwoSizes::TwoSizes(Rewriter& rewriter, std::span<const InputAxis> axes, int64_t size, const std::string& symbol)
    : old_size(size), grown_size(size * growth) {
  const Graph& graph = rewriter.model.graph();
  for (const int64_t extent : {224, 64, 32, 8}) {
    ShapeChooser chooser({.extent = extent, .past = extent / 2}, {{symbol, old_size}});
    for (const Value* input : required_inputs(graph)) {
      const Type& type = rewriter.analysis.type(*input);
      if (!type.is_tensor() || !type.dims) continue;
      Shape old_shape = chooser.choose(*type.dims);
      Shape grown_shape = old_shape;
      for (const InputAxis& freed : axes) {
        if (freed.input != input) continue;
        old_shape[freed.axis] = old_size;
        grown_shape[freed.axis] = grown_size;
      }
      old.assume(*input, {Type::tensor(type.element, old_shape)});
      grown.assume(*input, {Type::tensor(type.element, grown_shape)});
    }
    old.refresh(graph);
    if (std::ranges::none_of(graph.nodes(), [&](const Node& node) { return old.conflict(node).has_value(); })) return;
  }
}

std::vector<size_t> TwoSizes::varying_axes(const Value* value) {
  if (!value || !old.type(*value).dims || old.type(*value).rank() != grown.type(*value).rank()) return {};
  const Dims& before = *old.type(*value).dims;
  const Dims& after = *grown.type(*value).dims;
  std::vector<size_t> axes;
  for (size_t axis = 0; axis < before.size(); ++axis) {
    if (before[axis].size > 0 && after[axis].size && before[axis] != after[axis]) axes.push_back(axis);
  }
  return axes;
}

void TwoSizes::assume_grown_shape(const Value& value, const Shape& shape) {
  grown.assume(value, {Type::tensor(old.element(value), shape)});
}

}  // namespace onnxfix
