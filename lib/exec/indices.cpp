#include "exec/indices.h"

#include <numeric>

#include "exec/arithmetic.h"
#include "exec/kernel.h"
#include "exec/layout.h"
#include "ir/cast.h"

namespace onnxfix {

Tensor iota(int64_t count) {
  Tensor result = Tensor::uninitialized(DataType::int64, {count});
  std::ranges::iota(result.mutable_values<int64_t>(), int64_t{0});
  return result;
}

Tensor diagonal_numbers(int64_t rows, int64_t columns) {
  if (rows == 0 || columns == 0) return Tensor(DataType::int64, {rows, columns});
  return subtract(iota(columns), unsqueeze(iota(rows), 1));
}

Tensor element_offsets(const Shape& shape, const Tensor& indices, int64_t axis) {
  require(indices.rank() == std::ssize(shape), "the indices have rank {}, not {}", indices.rank(), shape.size());
  const size_t at = normalize_axis(axis, indices.rank());
  for (size_t i = 0; i < shape.size(); ++i) {
    require(i == at || indices.shape()[i] <= shape[i], "the indices are longer than the data on axis {}", i);
  }
  Ints strides = strides_of(shape);
  const int64_t stride = std::exchange(strides[at], 0);
  Tensor offsets = writable_copy(cast(indices, DataType::int64), indices.shape());
  const std::span<int64_t> values = offsets.mutable_values<int64_t>();
  for_each_run(indices.shape(), {strides}, 2, [&](const Run& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      int64_t& value = values[run.position + i];
      value = run.offset[0] + i * run.step[0] + normalize_index(value, shape[at]) * stride;
    }
  });
  return offsets;
}

Tensor take_elements(const Tensor& x, const Tensor& indices, int64_t axis) {
  return take(x.reshaped({x.size()}), 0, element_offsets(x.shape(), indices, axis));
}

Tensor slice_numbers(const Shape& shape, const Tensor& indices, int64_t batch_dims) {
  const int64_t depth = indices.dim(-1);
  require(batch_dims >= 0 && batch_dims < indices.rank(), "batch_dims {} is out of range", batch_dims);
  require(batch_dims + depth <= std::ssize(shape), "indices of {} coordinates don't fit the data's rank", depth);
  require(std::equal(shape.begin(), shape.begin() + batch_dims, indices.shape().begin()),
          "the data and the indices differ in their batch dims");

  Tensor result = Tensor::uninitialized(DataType::int64, {indices.shape().begin(), indices.shape().end() - 1});
  const std::span<int64_t> numbers = result.mutable_values<int64_t>();
  const int64_t per_batch = element_count(std::span(result.shape()).subspan(batch_dims));
  const Tensor wide = cast(indices, DataType::int64);
  const std::span<const int64_t> coordinates = wide.values<int64_t>();
  for (int64_t i = 0; i < result.size(); ++i) {
    numbers[i] = i / per_batch;
    for (int64_t k = 0; k < depth; ++k) {
      const int64_t length = shape[batch_dims + k];
      numbers[i] = numbers[i] * length + normalize_index(coordinates[i * depth + k], length);
    }
  }
  return result;
}

Tensor nonzero_offsets(const Tensor& x) {
  const Tensor mask = x.type() == DataType::string
                          ? map_elements<std::string>(x, [](const std::string& text) { return !text.empty(); })
                          : cast(x, DataType::boolean);
  const std::span<const bool> flags = mask.values<bool>();
  Tensor offsets = Tensor::uninitialized(DataType::int64, {std::ranges::count(flags, true)});
  auto next = offsets.mutable_values<int64_t>().begin();
  for (int64_t i = 0; i < x.size(); ++i) {
    if (flags[i]) *next++ = i;
  }
  return offsets;
}

}  // namespace onnxfix
