#include "exec/broadcast.h"

#include "ir/dispatch.h"

namespace onnxfix {

Shape broadcast_shape(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  for (size_t i = 0, axis = shape.size() - shorter.size(); i < shorter.size(); ++i, ++axis) {
    if (shape[axis] == 1) shape[axis] = shorter[i];
    if (shorter[i] != 1 && shorter[i] != shape[axis]) {
      throw Invalid("the shapes {} and {} don't broadcast", to_string(a), to_string(b));
    }
  }
  return shape;
}

Ints broadcast_strides(const Shape& from, const Shape& to) {
  const auto fits = [](int64_t dim, int64_t target) { return dim == 1 || dim == target; };
  if (from.size() > to.size() || !std::equal(from.rbegin(), from.rend(), to.rbegin(), fits)) {
    throw Invalid("the shape {} doesn't broadcast to {}", to_string(from), to_string(to));
  }
  Ints strides = strides_of(from);
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == 1) strides[i] = 0;
  }
  strides.insert(strides.begin(), to.size() - from.size(), 0);
  return strides;
}

Tensor detail::broadcast(const Tensor& a, const Tensor& b, DataType type, int64_t cost,
                         const std::function<void(void*, const Run&)>& visit) {
  Tensor result = Tensor::uninitialized(type, broadcast_shape(a.shape(), b.shape()));
  const Shape& shape = result.shape();
  void* elements = dispatch_cell(type, [&]<class Cell> -> void* { return result.mutable_cells<Cell>().data(); });
  for_each_run(shape, {broadcast_strides(a.shape(), shape), broadcast_strides(b.shape(), shape)}, cost,
               [&](const Run& run) { visit(elements, run); });
  return result;
}

}  // namespace onnxfix
