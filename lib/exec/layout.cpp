#include "exec/layout.h"

#include <cstring>

#include "base/parallel.h"
#include "exec/arithmetic.h"
#include "exec/kernel.h"
#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

/// Copies cells out of a tensor that need not be aligned.
template <class Cell>
class CellReader {
 public:
  explicit CellReader(const Tensor& tensor) : bytes_(tensor.bytes().data()) {}

  void copy(int64_t from, int64_t count, Cell* to) const {
    std::memcpy(to, bytes_ + from * int64_t{sizeof(Cell)}, count * sizeof(Cell));
  }

 private:
  const char* bytes_;
};

template <>
class CellReader<std::string> {
 public:
  explicit CellReader(const Tensor& tensor) : strings_(tensor.values<std::string>().data()) {}

  void copy(int64_t from, int64_t count, std::string* to) const { std::copy_n(strings_ + from, count, to); }

 private:
  const std::string* strings_;
};

template <class Cell>
void copy_run(CellReader<Cell> source, int64_t from, Cell* to, Run run) {
  if (run.step[0] == 1 && run.step[1] == 1) return source.copy(from, run.count, to);
  for (int64_t i = 0; i < run.count; ++i) source.copy(from + i * run.step[0], 1, to + i * run.step[1]);
}

bool is_all_of(const Subarray& region, const Tensor& tensor) {
  if (region.offset != 0 || element_count(region.shape) != tensor.size()) return false;
  const Ints dense = strides_of(region.shape);
  for (size_t i = 0; i < dense.size(); ++i) {
    if (region.shape[i] != 1 && region.strides[i] != dense[i]) return false;
  }
  return true;
}

}  // namespace

Subarray& Subarray::narrow(size_t axis, int64_t start, int64_t count, int64_t step) {
  shape[axis] = count;
  if (count > 0) offset += start * strides[axis];
  if (count > 1) strides[axis] *= step;
  return *this;
}

void copy_region(const Tensor& source, const Subarray& from, Tensor& target, const Subarray& to) {
  require_same_type(target, source);
  dispatch_cell(source.type(), [&]<class Cell> {
    const CellReader<Cell> reader(source);
    Cell* cells = target.mutable_cells<Cell>().data();
    for_each_run(from.shape, {from.strides, to.strides}, 1, [&](const Run& run) {
      copy_run(reader, from.offset + run.offset[0], cells + to.offset + run.offset[1], run);
    });
  });
}

Tensor extract(const Tensor& source, const Subarray& region) {
  if (is_all_of(region, source)) return source.reshaped(region.shape);
  Tensor result = Tensor::uninitialized(source.type(), region.shape);
  copy_region(source, region, result, Subarray::whole(region.shape));
  return result;
}

AxisSplit::AxisSplit(const Shape& shape, size_t first, size_t last)
    : outer(element_count(std::span(shape).first(first))),
      length(element_count(std::span(shape).subspan(first, last - first))),
      inner(element_count(std::span(shape).subspan(last))) {}

std::vector<size_t> normalize_axes(const Ints& axes, int64_t rank) {
  std::vector<size_t> normalized;
  std::vector<bool> seen(rank);
  for (const int64_t axis : axes) {
    auto was_seen = seen[normalized.emplace_back(normalize_axis(axis, rank))];
    require(!was_seen, "axis {} is given twice", axis);
    was_seen = true;
  }
  return normalized;
}

int64_t normalize_index(int64_t index, int64_t length) {
  require(index >= -length && index < length, "index {} is out of range for a dim of {}", index, length);
  return index < 0 ? index + length : index;
}

Tensor transpose(const Tensor& x, const Ints& permutation) {
  require(std::ssize(permutation) == x.rank(), "the permutation has {} axes, not {}", permutation.size(), x.rank());
  const Ints strides = strides_of(x.shape());
  Subarray region;
  for (const size_t axis : normalize_axes(permutation, x.rank())) {
    region.shape.push_back(x.shape()[axis]);
    region.strides.push_back(strides[axis]);
  }
  return extract(x, region);
}

Tensor broadcast_to(const Tensor& x, const Shape& shape) {
  return extract(x, {shape, broadcast_strides(x.shape(), shape)});
}

Tensor writable_copy(const Tensor& x, const Shape& shape) {
  Tensor result = Tensor::uninitialized(x.type(), shape);
  copy_region(x, {shape, broadcast_strides(x.shape(), shape)}, result, Subarray::whole(shape));
  return result;
}

Tensor choose(const Tensor& condition, const Tensor& if_true, const Tensor& if_false) {
  require_same_type(if_true, if_false);
  const Shape shape = broadcast_shape(condition.shape(), broadcast_shape(if_true.shape(), if_false.shape()));
  const auto strides = [&](const Tensor& operand) { return broadcast_strides(operand.shape(), shape); };
  const Tensor flags = cast(condition, DataType::boolean);
  Tensor result = Tensor::uninitialized(if_true.type(), shape);
  dispatch_cell(result.type(), [&]<class Cell> {
    const bool* flag = flags.values<bool>().data();
    const std::array sources{if_true.cells<Cell>().data(), if_false.cells<Cell>().data()};
    Cell* cells = result.mutable_cells<Cell>().data();
    for_each_run(shape, {strides(if_true), strides(if_false), strides(flags)}, 2, [&](Run run) {
      for (int64_t i = 0; i < run.count; ++i) {
        const size_t k = flag[run.offset[2] + i * run.step[2]] ? 0 : 1;
        cells[run.position + i] = sources[k][run.offset[k] + i * run.step[k]];
      }
    });
  });
  return result;
}

Tensor slice(const Tensor& x, int64_t axis, int64_t begin, int64_t end) {
  require(0 <= begin && begin <= end && end <= x.dim(axis), "{} has no positions {} to {} on axis {}", x, begin, end,
          axis);
  return extract(x, Subarray::whole(x.shape()).narrow(normalize_axis(axis, x.rank()), begin, end - begin));
}

Tensor select(const Tensor& x, int64_t axis, int64_t index) { return take(x, axis, Tensor::scalar(index)); }

Tensor take(const Tensor& x, int64_t axis, const Tensor& indices) {
  const size_t at = normalize_axis(axis, x.rank());
  const AxisSplit dims(x.shape(), at);
  Shape shape = x.shape();
  shape.insert_range(shape.erase(shape.begin() + at), indices.shape());
  const Tensor rows = map_elements<int64_t>(cast(indices, DataType::int64),
                                            [&](int64_t index) { return normalize_index(index, dims.length); });
  Tensor result = Tensor::uninitialized(x.type(), shape);
  if (result.size() == 0) return result;

  const std::span<const int64_t> row = rows.values<int64_t>();
  dispatch_cell(x.type(), [&]<class Cell> {
    const CellReader<Cell> reader(x);
    Cell* cells = result.mutable_cells<Cell>().data();
    for_each_run({dims.outer, rows.size()}, {Ints{dims.length, 0}, Ints{0, 1}}, dims.inner, [&](const Run& run) {
      for (int64_t i = 0; i < run.count; ++i) {
        const int64_t from = run.offset[0] + i * run.step[0] + row[run.offset[1] + i * run.step[1]];
        if (dims.inner == 1) {
          reader.copy(from, 1, cells + run.position + i);  // A constant count saves a call to memcpy.
        } else {
          reader.copy(from * dims.inner, dims.inner, cells + (run.position + i) * dims.inner);
        }
      }
    });
  });
  return result;
}

std::vector<Tensor> split(const Tensor& x, int64_t axis, const Ints& lengths) {
  std::vector<Tensor> pieces;
  int64_t begin = 0;
  for (const int64_t length : lengths) {
    if (length < 0 || length > x.dim(axis) - begin) break;
    pieces.push_back(slice(x, axis, begin, begin + length));
    begin += length;
  }
  if (pieces.size() != lengths.size() || begin != x.dim(axis)) {
    throw Invalid("a dim of {} can't be split into {}", x.dim(axis), to_string(lengths));
  }
  return pieces;
}

Tensor concat(std::span<const Tensor> parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to join");
  const size_t at = normalize_axis(axis, parts[0].rank());
  if (parts.size() == 1) return parts[0];
  Shape shape = parts[0].shape();
  int64_t total = 0;
  for (const Tensor& part : parts) {
    if (part.rank() == parts[0].rank()) shape[at] = part.shape()[at];
    require(part.shape() == shape, "{} and {} can't be joined on axis {}", parts[0], part, axis);
    total = element_count(Shape{total + shape[at]});  // Throws long before the sum can overflow.
  }
  shape[at] = total;

  Tensor result = Tensor::uninitialized(parts[0].type(), shape);
  int64_t begin = 0;
  for (const Tensor& part : parts) {
    copy_region(part, Subarray::whole(part.shape()), result,
                Subarray::whole(shape).narrow(at, begin, part.shape()[at]));
    begin += part.shape()[at];
  }
  return result;
}

Tensor stack(std::span<const Tensor> parts, int64_t axis) {
  std::vector<Tensor> slices;
  for (const Tensor& part : parts) {
    require(part.shape() == parts[0].shape(), "{} and {} can't be stacked", parts[0], part);
    slices.push_back(unsqueeze(part, axis));
  }
  return concat(slices, axis);
}

Tensor unsqueeze(const Tensor& x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + normalize_axis(axis, x.rank() + 1), 1);
  return x.reshaped(std::move(shape));
}

}  // namespace onnxfix
