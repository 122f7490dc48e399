// Ops that read or change a shape and move no element.

#include "exec/layout.h"
#include "exec/operands.h"

namespace onnxfix {
namespace {

/// Passes on an empty optional too.
Outputs identity(const Call& call) {
  require(call.node.input(0) != nullptr, "input 0 is missing");
  return {call.inputs[0]};
}

Outputs shape_of(const Call& call) {
  const Shape& shape = call[0].shape();
  const int64_t rank = call[0].rank();
  const auto position = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = position(call.attributes.get<int64_t>("start", 0));
  const int64_t end = position(call.attributes.get<int64_t>("end", rank));
  return Tensor::list(Ints(shape.begin() + start, shape.begin() + std::max(start, end)));
}

Outputs size_of(const Call& call) { return Tensor::scalar(call[0].size()); }

Outputs reshape(const Call& call) {
  const Tensor& x = call[0];
  Shape shape = required_ints(call, 1, "shape");
  if (!call.attributes.flag("allowzero")) {
    for (size_t i = 0; i < shape.size(); ++i) {
      if (shape[i] == 0) shape[i] = x.dim(i);
    }
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    Shape others = shape;
    others[open - shape.begin()] = 1;
    const int64_t known = element_count(others);
    if (known == 0 || x.size() % known != 0) throw Invalid("{} can't take the shape {}", x, to_string(shape));
    *open = x.size() / known;
  }
  return x.reshaped(std::move(shape));
}

Outputs flatten(const Call& call) {
  const Tensor& x = call[0];
  const int64_t axis = call.attributes.get<int64_t>("axis", 1);
  const size_t at = axis == x.rank() ? x.shape().size() : normalize_axis(axis, x.rank());
  const AxisSplit dims(x.shape(), at, at);
  return x.reshaped({dims.outer, dims.inner});
}

Outputs squeeze(const Call& call) {
  const Tensor& x = call[0];
  const Ints axes = axis_set(call.ints(1, "axes").value_or(Ints{}), x.rank());
  Shape shape;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool dropped = axes.empty() ? x.dim(axis) == 1 : std::ranges::binary_search(axes, axis);
    require(!dropped || x.dim(axis) == 1, "axis {} has length {}, not 1", axis, x.dim(axis));
    if (!dropped) shape.push_back(x.dim(axis));
  }
  return x.reshaped(std::move(shape));
}

Outputs insert_axes(const Call& call) {
  const Ints axes = required_ints(call, 1, "axes");
  Shape shape(call[0].shape().size() + axes.size(), 0);
  for (const size_t axis : normalize_axes(axes, std::ssize(shape))) shape[axis] = 1;
  auto next = call[0].shape().begin();
  for (int64_t& dim : shape) {
    if (dim == 0) dim = *next++;
  }
  return call[0].reshaped(std::move(shape));
}

}  // namespace

KernelTable shape_kernels() {
  return {
      {"Flatten", 1, flatten}, {"Identity", 1, identity}, {"Reshape", 1, reshape},       {"Shape", 1, shape_of},
      {"Size", 1, size_of},    {"Squeeze", 1, squeeze},   {"Unsqueeze", 1, insert_axes},
  };
}

}  // namespace onnxfix
