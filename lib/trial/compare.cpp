#include "trial/compare.h"

#include <cmath>

#include "ir/cast.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

std::string element_text(const Tensor& tensor, size_t index) {
  Tensor one = Tensor::uninitialized(tensor.type(), {});
  dispatch_cell(tensor.type(), [&]<class Cell> { one.mutable_cells<Cell>()[0] = tensor.cells<Cell>()[index]; });
  return cast(one, DataType::string).values<std::string>()[0];
}

Ints coordinates(size_t index, const Shape& shape) {
  Ints result(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= static_cast<size_t>(shape[axis])) {
    result[axis] = static_cast<int64_t>(index) % shape[axis];
  }
  return result;
}

/// The elements that disagree: how many, and the first.
struct Tally {
  size_t count = 0;
  size_t first = 0;
  double max_abs_diff = 0;

  void add(size_t index) { first = count++ == 0 ? index : first; }
};

template <class T>
Tally compare_floats(std::span<const T> got, std::span<const T> expected, const Tolerance& tolerance) {
  double largest = 0;
  for (const T value : expected) {
    if (std::abs(value) > largest && std::isfinite(value)) largest = std::abs(value);
  }
  const double slack = tolerance.absolute + tolerance.scaled * largest;
  Tally tally;
  for (size_t i = 0; i < got.size(); ++i) {
    // Whether two finite numbers are equal is hard for the CPU to predict, so that isn't asked.
    const double difference = std::abs(static_cast<double>(got[i]) - expected[i]);
    if (std::isfinite(difference)) {
      tally.max_abs_diff = std::max(tally.max_abs_diff, difference);
      if (difference > slack + tolerance.relative * std::abs(expected[i])) tally.add(i);
    } else if (got[i] != expected[i] && !(std::isnan(got[i]) && std::isnan(expected[i]))) {
      tally.add(i);
    }
  }
  return tally;
}

Tally compare_elements(const Tensor& got, const Tensor& expected, const Tolerance& tolerance) {
  if (is_float(got.type())) {
    const DataType wide = got.type() == DataType::float64 ? got.type() : DataType::float32;
    return dispatch(FloatTypes{}, wide, [&]<class T> {
      return compare_floats(cast(got, wide).values<T>(), cast(expected, wide).values<T>(), tolerance);
    });
  }
  Tally tally;
  dispatch_cell(got.type(), [&]<class Cell> {
    const auto ours = got.cells<Cell>();
    const auto theirs = expected.cells<Cell>();
    for (size_t i = 0; i < ours.size(); ++i) {
      if (ours[i] != theirs[i]) tally.add(i);
    }
  });
  return tally;
}

Comparison compare_tensors(const Tensor& got, const Tensor& expected, const Tolerance& tolerance) {
  if (got.type() != expected.type() || got.shape() != expected.shape()) {
    return {fmt::format("it is {} instead of {}", got, expected)};
  }
  if (got == expected) return {};
  const Tally tally = compare_elements(got, expected, tolerance);
  if (tally.count == 0) return {std::nullopt, tally.max_abs_diff};
  const std::string extent = tally.max_abs_diff > 0 ? fmt::format(" by up to {:.3g}", tally.max_abs_diff) : "";
  return {fmt::format("{} of {} elements differ{}; the first, at {}, is {} instead of {}", tally.count, got.size(),
                      extent, to_string(coordinates(tally.first, got.shape())), element_text(got, tally.first),
                      element_text(expected, tally.first)),
          tally.max_abs_diff, tally.count};
}

}  // namespace

Tolerance Tolerance::of_rounding(DataType coarsest) {
  // Sums in a wide type pile up many roundings. A narrow type is computed in float32, and rounded once per op.
  const double unit = epsilon(coarsest);
  return is_narrow_float(coarsest) ? Tolerance{.relative = 8 * unit, .scaled = 4 * unit}
                                   : Tolerance{.relative = 1000 * unit, .scaled = 100 * unit};
}

Comparison compare(const Datum& got, const Datum& expected, const Tolerance& tolerance) {
  if (got.is_tensor() && expected.is_tensor()) return compare_tensors(got.tensor(), expected.tensor(), tolerance);
  if (format_as(got) != format_as(expected)) return {fmt::format("it is {} instead of {}", got, expected)};
  if (got.is_none()) return {};
  if (got.is_map()) {
    const Comparison keys = compare_tensors(got.map().keys, expected.map().keys, {});
    return keys.mismatch ? Comparison{"in its keys, " + *keys.mismatch}
                         : compare_tensors(got.map().values, expected.map().values, tolerance);
  }
  Comparison all;
  for (size_t i = 0; i < got.sequence().items.size() && !all.mismatch; ++i) {
    const Comparison item = compare(got.sequence().items[i], expected.sequence().items[i], tolerance);
    all.max_abs_diff = std::max(all.max_abs_diff, item.max_abs_diff);
    if (item.mismatch) all.mismatch = fmt::format("in item {}, {}", i, *item.mismatch);
  }
  return all;
}

}  // namespace onnxfix
