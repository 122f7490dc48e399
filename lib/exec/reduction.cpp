#include "exec/reduction.h"

#include <limits>
#include <numeric>

#include "exec/layout.h"
#include "exec/scalar.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

/// A reduction brought to one form: that of the middle axis of [outer, length, inner].
struct Arranged {
  Tensor input;
  AxisSplit dims;
  Shape result_shape;
};

Arranged arrange(const Tensor& x, const Ints& axes, bool keep_dims) {
  std::vector<size_t> reduced = normalize_axes(axes, x.rank());
  std::ranges::sort(reduced);
  Ints order;
  Shape shape;
  for (size_t axis = 0; axis < x.shape().size(); ++axis) {
    const bool kept = !std::ranges::binary_search(reduced, axis);
    if (kept) order.push_back(axis);
    if (kept || keep_dims) shape.push_back(kept ? x.shape()[axis] : 1);
  }
  if (!reduced.empty() && reduced.back() - reduced.front() < reduced.size()) {
    return {x, {x.shape(), reduced.front(), reduced.back() + 1}, shape};
  }
  order.append_range(reduced);
  const Tensor moved = transpose(x, order);
  return {moved, {moved.shape(), order.size() - reduced.size(), order.size()}, shape};
}

/// Totals are kept side by side in this many lanes, which lets the loops vectorize.
constexpr int64_t lanes = 16;

template <class Total, class T, class Combine>
Total fold_row(const T* row, int64_t length, Total identity, Combine combine) {
  Total total = identity;
  int64_t i = 0;
  if (std::is_same_v<T, float> && length >= lanes) {
    std::array<Total, lanes> totals;
    totals.fill(identity);
    for (; i + lanes <= length; i += lanes) {
      for (int64_t lane = 0; lane < lanes; ++lane) totals[lane] = combine(totals[lane], Total(row[i + lane]));
    }
    total = std::accumulate(totals.begin(), totals.end(), identity, combine);
  }
  for (; i < length; ++i) total = combine(total, Total(row[i]));
  return total;
}

/// Each result is `finish(total, length)`, where the total combines `identity` with the elements.
template <class T, class Total, class Combine, class Finish>
Tensor fold(const Arranged& arranged, Total identity, Combine combine, Finish finish) {
  const auto [outer, length, inner] = arranged.dims;
  Tensor result = Tensor::uninitialized(data_type_of<T>, arranged.result_shape);
  const T* from = arranged.input.values<T>().data();
  T* to = result.mutable_values<T>().data();
  for_each_run({outer, inner}, {Ints{length * inner, 1}}, length, [&](const Run& run) {
    const T* first = from + run.offset[0];
    for (int64_t i = 0; i < run.count && inner == 1; ++i) {
      to[run.position + i] = finish(fold_row(first + i * length, length, identity, combine), length);
    }
    for (int64_t i = 0; i < run.count && inner > 1; i += lanes) {
      const int64_t width = std::min(lanes, run.count - i);
      std::array<Total, lanes> totals;
      totals.fill(identity);
      for (int64_t k = 0; k < length; ++k) {
        for (int64_t j = 0; j < width; ++j) totals[j] = combine(totals[j], Total(first[k * inner + i + j]));
      }
      for (int64_t j = 0; j < width; ++j) to[run.position + i + j] = finish(totals[j], length);
    }
  });
  return result;
}

constexpr auto as_it_is = [](auto total, int64_t) { return total; };

/// Floats are summed as doubles, so that the error doesn't grow with the length.
template <class T>
using Wide =
    std::conditional_t<std::is_floating_point_v<T>, double, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;

}  // namespace

Tensor reduce_sum(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Arranged arranged = arrange(x, axes, keep_dims);
  return dispatch(NumberTypes{}, x.type(),
                  [&]<class T> { return fold<T>(arranged, Wide<T>{0}, scalar::add, as_it_is); });
}

Tensor reduce_mean(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Arranged arranged = arrange(x, axes, keep_dims);
  return dispatch(NumberTypes{}, x.type(), [&]<class T> {
    return fold<T>(arranged, Wide<T>{0}, scalar::add, [](Wide<T> sum, int64_t length) {
      return std::is_integral_v<T> && length == 0 ? 0 : sum / static_cast<Wide<T>>(length);
    });
  });
}

Tensor reduce_product(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Arranged arranged = arrange(x, axes, keep_dims);
  return dispatch(NumberTypes{}, x.type(),
                  [&]<class T> { return fold<T>(arranged, T{1}, scalar::multiply, as_it_is); });
}

Tensor reduce_min(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Arranged arranged = arrange(x, axes, keep_dims);
  return dispatch(NumberAndBoolTypes{}, x.type(), [&]<class T> {
    using Limits = std::numeric_limits<T>;
    return fold<T, T>(arranged, Limits::has_infinity ? Limits::infinity() : Limits::max(), scalar::minimum, as_it_is);
  });
}

Tensor reduce_max(const Tensor& x, const Ints& axes, bool keep_dims) {
  const Arranged arranged = arrange(x, axes, keep_dims);
  return dispatch(NumberAndBoolTypes{}, x.type(), [&]<class T> {
    using Limits = std::numeric_limits<T>;
    return fold<T, T>(arranged, Limits::has_infinity ? -Limits::infinity() : Limits::min(), scalar::maximum, as_it_is);
  });
}

Ints axis_range(int64_t first, int64_t last) {
  Ints axes(std::max<int64_t>(last - first, 0));
  std::ranges::iota(axes, first);
  return axes;
}

}  // namespace onnxfix
