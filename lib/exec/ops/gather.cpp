// Ops that pick elements by index or by mask, and those that turn one into the other.

#include "exec/broadcast.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

Outputs gather(const Call& call) { return take(call[0], call.attributes.get<int64_t>("axis", 0), call[1]); }

Outputs gather_elements(const Call& call) {
  return take_elements(call[0], call[1], call.attributes.get<int64_t>("axis", 0));
}

Outputs gather_nd(const Call& call) {
  const Tensor& x = call[0];
  const int64_t batch_dims = call.attributes.get<int64_t>("batch_dims", 0);
  const Tensor numbers = slice_numbers(x.shape(), call[1], batch_dims);
  const size_t indexed = batch_dims + call[1].dim(-1);
  Shape slices{AxisSplit(x.shape(), 0, indexed).length};
  slices.append_range(std::span(x.shape()).subspan(indexed));
  return take(x.reshaped(slices), 0, numbers);
}

Outputs compress(const Call& call) {
  const std::optional<int64_t> axis = call.attributes.optional<int64_t>("axis");
  return take(axis ? call[0] : call[0].reshaped({call[0].size()}), axis.value_or(0), nonzero_offsets(call[1]));
}

Outputs non_zero(const Call& call) {
  const Tensor& x = call[0];
  const Tensor offsets = nonzero_offsets(x);
  if (x.rank() == 0) return Tensor(DataType::int64, {0, offsets.size()});
  const Ints strides = strides_of(x.shape());
  return map_elements<int64_t, int64_t>(unsqueeze(iota(x.rank()), 1), offsets, [&](int64_t axis, int64_t offset) {
    return offset / strides[axis] % x.shape()[axis];
  });
}

/// A negative index counts from the end before opset 11 too, as in onnxruntime.
Outputs one_hot(const Call& call) {
  const int64_t axis = call.attributes.get<int64_t>("axis", -1);
  const int64_t depth = call[1].only_int();
  const Tensor indices = unsqueeze(cast(call[0], DataType::int64), axis);
  const Tensor classes = aligned_at(iota(depth), normalize_axis(axis, indices.rank()), indices);
  const Tensor on = map_elements<int64_t, int64_t>(
      indices, classes, [=](int64_t index, int64_t k) { return index == k || index == k - depth; });
  const Tensor values = call[2].reshaped({2});
  return choose(on, select(values, 0, 1), select(values, 0, 0));
}

}  // namespace

KernelTable gather_kernels() {
  return {
      {"Compress", 9, compress},   {"Gather", 1, gather},    {"GatherElements", 11, gather_elements},
      {"GatherND", 11, gather_nd}, {"NonZero", 9, non_zero}, {"OneHot", 9, one_hot},
  };
}

}  // namespace onnxfix
