// Ops that write updates into a copy of a tensor.

#include "exec/arithmetic.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/scalar.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// Cuts the updates into one slice for each number, and calls `write(element, update)` along the slice of the data
/// that has that number. In order, so that of repeated indices the last wins.
template <class Cell, class Write>
void write_slices(Tensor& data, const Tensor& numbers, const Tensor& updates, Write write) {
  if (updates.size() == 0) return;
  const int64_t length = updates.size() / numbers.size();
  Cell* cells = data.mutable_cells<Cell>().data();
  const Cell* update = updates.cells<Cell>().data();
  for (const int64_t number : numbers.values<int64_t>()) {
    for (int64_t i = 0; i < length; ++i) write(cells[number * length + i], *update++);
  }
}

template <class T>
auto find_reduction(std::string_view name) -> T (*)(T, T) {
  if (name == "add") return scalar::add;
  if (name == "mul") return scalar::multiply;
  if (name == "min") return scalar::minimum;
  if (name == "max") return scalar::maximum;
  throw Invalid("'{}' is not a reduction", name);
}

Tensor scatter(const Tensor& data, const Tensor& numbers, const Tensor& updates, std::string_view reduction) {
  require_same_type(data, updates);
  if (reduction != "none" && is_narrow_float(data.type())) {
    return cast(scatter(cast(data, DataType::float32), numbers, cast(updates, DataType::float32), reduction),
                data.type());
  }
  Tensor result = writable_copy(data, data.shape());
  if (reduction == "none") {
    dispatch_cell(data.type(), [&]<class Cell> {
      write_slices<Cell>(result, numbers, updates, [](Cell& element, const Cell& update) { element = update; });
    });
  } else {
    dispatch(NumberAndBoolTypes{}, data.type(), [&]<class T> {
      const auto combine = find_reduction<T>(reduction);
      write_slices<T>(result, numbers, updates, [=](T& element, T update) { element = combine(element, update); });
    });
  }
  return result;
}

Outputs scatter_inputs(const Call& call, const Tensor& numbers, const Shape& update_shape) {
  const bool one_element = call[2].size() == 1 && element_count(update_shape) == 1;
  if (call[2].shape() != update_shape && !one_element) {
    throw Invalid("the updates have the shape {}, not {}", to_string(call[2].shape()), to_string(update_shape));
  }
  return scatter(call[0], numbers, call[2], call.attributes.get<std::string>("reduction", "none"));
}

Outputs scatter_elements(const Call& call) {
  const int64_t axis = call.attributes.get<int64_t>("axis", 0);
  return scatter_inputs(call, element_offsets(call[0].shape(), call[1], axis), call[1].shape());
}

Outputs scatter_nd(const Call& call) {
  const Tensor numbers = slice_numbers(call[0].shape(), call[1], 0);
  Shape update_shape = numbers.shape();
  update_shape.append_range(std::span(call[0].shape()).subspan(call[1].dim(-1)));
  return scatter_inputs(call, numbers, update_shape);
}

Outputs tensor_scatter(const Call& call) {
  const Tensor& cache = call[0];
  const Tensor& update = call[1];
  const size_t axis = normalize_axis(call.attributes.get<int64_t>("axis", -2), cache.rank());
  const auto mode = call.attributes.get<std::string>("mode", "linear");
  require(axis > 0, "axis 0 is the batch");
  require(mode == "linear" || mode == "circular", "'{}' is not a mode of TensorScatter", mode);
  const int64_t capacity = cache.dim(axis), length = update.dim(axis);
  require(length <= capacity && Subarray::whole(cache.shape()).narrow(axis, 0, length).shape == update.shape(),
          "the update doesn't fit the cache");
  if (update.size() == 0) return cache;

  const Ints starts = call.has(2) ? call[2].ints() : Ints(cache.dim(0), 0);
  require(std::ssize(starts) == cache.dim(0), "it has {} write indices for a batch of {}", starts.size(), cache.dim(0));
  const int64_t rows = AxisSplit(cache.shape(), axis).outer;
  const Tensor numbers =
      map_elements<int64_t, int64_t>(unsqueeze(iota(rows), 1), iota(length), [&](int64_t row, int64_t i) {
        const int64_t start = starts[row / (rows / cache.dim(0))];
        require(start >= 0 && (mode == "circular" || start <= capacity - length), "the write index {} is out of range",
                start);
        return row * capacity + (start % capacity + i) % capacity;
      });
  return scatter(cache, numbers, update, "none");
}

}  // namespace

KernelTable scatter_kernels() {
  return {
      {"Scatter", 9, scatter_elements},
      {"ScatterElements", 11, scatter_elements},
      {"ScatterND", 11, scatter_nd},
      {"TensorScatter", 24, tensor_scatter},
  };
}

}  // namespace onnxfix
