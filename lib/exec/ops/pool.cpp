// The pools, which reduce each window of each channel to one number, and MaxUnpool.

#include <cmath>
#include <limits>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"
#include "exec/nn/window.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

Window pool_window(const Call& call) {
  require(element_count(spatial_dims(call[0])) > 0, "a spatial axis of its input is empty");
  return Window::over(spatial_dims(call[0]), call.attributes.get<Ints>("kernel_shape"), call.attributes);
}

Shape pooled_shape(const Tensor& x, const Window& window) { return window.position_shape({x.dim(0), x.dim(1)}); }

/// Calls `meet(output, input)` with the flat indices of each output and each input in its window.
template <class Meet>
void walk(const Tensor& x, const Window& window, Meet meet) {
  const int64_t plane_size = window.plane_size(), positions = window.position_count();
  window.for_each_part(x.dim(0) * x.dim(1), [&](int64_t plane, Interval part, const TapRuns& runs) {
    vectorized([&] {
      for (const TapRun& run : runs) {
        const int64_t output = plane * positions + part.begin + run.position, input = plane * plane_size + run.element;
        for_each_strided(run.count, window.step(), [=](int64_t i, int64_t at) { meet(output + i, input + at); });
      }
    });
  });
}

Tensor window_sums(const Tensor& x, const Window& window) {
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Scratch<T> y(pooled_shape(x, window), 0);
    walk(x, window, [to = y.data(), from = x.values<T>().data()](int64_t i, int64_t j) { to[i] += from[j]; });
    return y.tensor();
  });
}

Outputs average_pool(const Call& call) {
  const Window window = pool_window(call);
  const Tensor sums = window_sums(call[0], window);
  if (sums.size() == 0) return sums;
  const bool counts_padding = call.attributes.flag("count_include_pad");
  Tensor counts = Tensor::scalar(1.0);
  for (const WindowAxis& axis : window.axes()) {
    const Interval counted =
        counts_padding ? Interval{-axis.pad_begin, axis.plane + axis.pad_end} : Interval{0, axis.plane};
    const Scratch<double> taps({axis.positions});
    for (int64_t i = 0; i < axis.positions; ++i) taps[i] = std::max<double>(1, axis.taps_on(counted, i).size());
    counts = multiply(unsqueeze(counts, -1), taps.tensor());
  }
  return divide(sums, cast(counts, sums.type()));
}

/// The p-norm, given a way to add up.
Tensor lp_norm(const Call& call, const std::function<Tensor(const Tensor&)>& sum) {
  const auto p = call.attributes.get<float>("p", 2);
  require(p > 0, "p must be positive");
  return dispatch(FloatTypes{}, call[0].type(), [&]<class T> {
    const Tensor powers = map_elements<T>(call[0], [=](T x) { return std::pow(std::abs(x), T{p}); }, 20);
    return map_elements<T>(sum(powers), [=](T x) { return std::pow(x, 1 / T{p}); }, 20);
  });
}

Outputs lp_pool(const Call& call) {
  return lp_norm(call, [&](const Tensor& x) { return window_sums(x, pool_window(call)); });
}

/// The index of the same element if each plane were stored with its axes reversed.
int64_t in_column_major(int64_t index, const Window& window) {
  int64_t reversed = 0;
  for (auto axis = window.axes().rbegin(); axis != window.axes().rend(); index /= axis++->plane) {
    reversed = reversed * axis->plane + index % axis->plane;
  }
  return index * window.plane_size() + reversed;
}

Outputs max_pool(const Call& call) {
  const Tensor& x = call[0];
  const Window window = pool_window(call);
  return dispatch(TypeList<float, double, int8_t, uint8_t>{}, x.type(), [&]<class T> -> Outputs {
    using Limits = std::numeric_limits<T>;
    const Scratch<T> y(pooled_shape(x, window), Limits::has_infinity ? -Limits::infinity() : Limits::lowest());
    const T* from = x.values<T>().data();
    walk(x, window, [=, to = y.data()](int64_t i, int64_t j) { to[i] = std::max(to[i], from[j]); });
    if (!call.wants(1)) return y.tensor();

    const Scratch<int64_t> indices(y.tensor().shape(), -1);
    walk(x, window, [&](int64_t i, int64_t j) { indices[i] = indices[i] < 0 && from[j] == y[i] ? j : indices[i]; });
    if (!call.attributes.flag("storage_order")) return {y.tensor(), indices.tensor()};
    return {y.tensor(),
            map_elements<int64_t>(indices.tensor(), [&](int64_t i) { return i < 0 ? i : in_column_major(i, window); })};
  });
}

Ints spatial_axes(const Tensor& x) {
  require(x.rank() >= 2, "expected a batch and channels, not {}", x);
  return axis_range(2, x.rank());
}

Outputs global_average_pool(const Call& call) { return reduce_mean(call[0], spatial_axes(call[0])); }

Outputs global_max_pool(const Call& call) { return reduce_max(call[0], spatial_axes(call[0])); }

Outputs global_lp_pool(const Call& call) {
  return lp_norm(call, [](const Tensor& x) { return reduce_sum(x, spatial_axes(x)); });
}

Outputs max_unpool(const Call& call) {
  const Tensor& x = call[0];
  const Window window =
      Window::with_positions(spatial_dims(x), call.attributes.get<Ints>("kernel_shape"), call.attributes, {});
  const auto indices = expect_shape(call[1], "I", x.shape()).values<int64_t>();
  // The indices count within the shape that the attributes imply, which a given output shape only pads.
  Tensor y(x.type(), window.plane_shape({x.dim(0), x.dim(1)}));
  dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const auto from = x.values<T>();
    const auto to = y.mutable_values<T>();
    for (size_t i = 0; i < from.size(); ++i) {
      require(indices[i] >= 0 && indices[i] < y.size(), "the index {} is outside {}", indices[i], y);
      to[indices[i]] = from[i];
    }
  });
  if (!call.has(2)) return y;
  Tensor padded(x.type(), call[2].ints());
  require(std::ranges::equal(y.shape(), padded.shape(), std::less_equal{}), "{} doesn't fit into {}", y, padded);
  copy_region(y, Subarray::whole(y.shape()), padded, {y.shape(), strides_of(padded.shape())});
  return padded;
}

}  // namespace

KernelTable pool_kernels() {
  return {
      {"AveragePool", 1, in_float32<average_pool>},
      {"GlobalAveragePool", 1, in_float32<global_average_pool>},
      {"GlobalLpPool", 1, in_float32<global_lp_pool>},
      {"GlobalMaxPool", 1, in_float32<global_max_pool>},
      {"LpPool", 1, in_float32<lp_pool>},
      {"MaxPool", 1, in_float32<max_pool>},
      {"MaxUnpool", 9, in_float32<max_unpool>},
  };
}

}  // namespace onnxfix
