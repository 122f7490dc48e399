// A convolution is a matrix product with the unfolded input: one row for each channel and tap, and one column for
// each position. Only a few columns are unfolded at a time, so that they stay in the cache.

#include "exec/nn/convolution.h"

#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/scalar.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

int64_t group_count(const Attributes& attributes, const Tensor& weights) {
  const auto groups = attributes.get<int64_t>("group", 1);
  require(groups > 0 && weights.dim(0) % groups == 0, "the weights {} don't make {} groups", weights, groups);
  return groups;
}

std::span<const int64_t> kernel_shape(const Tensor& weights, const Attributes& attributes) {
  const auto kernel = spatial_dims(weights);
  const Ints stated = attributes.get<Ints>("kernel_shape", {});
  require(stated.empty() || std::ranges::equal(stated, kernel), "kernel_shape is {}, but the weights are {}",
          to_string(stated), weights);
  return kernel;
}

/// Null without a bias.
template <class T>
const T* bias_data(const Tensor* bias, int64_t channels) {
  if (!bias) return nullptr;
  require(bias->size() == channels, "the bias has {} elements for {} channels", bias->size(), channels);
  return bias->values<T>().data();
}

/// How many columns of `rows` rows to work on at a time.
int64_t columns_per_part(const Window& window, int64_t rows) {
  const int64_t limit = std::min(std::clamp<int64_t>(131'072 / rows, 256, 4096), window.positions_per_part());
  return ceil_div(window.position_count(), ceil_div(window.position_count(), limit));
}

template <class T>
void unfold(const TapRuns& runs, int64_t step, const T* plane, T* columns, int64_t stride) {
  vectorized([&] {
    for (const TapRun& run : runs) {
      for_each_strided(run.count, step,
                       [to = columns + run.tap * stride + run.position, from = plane + run.element](
                           int64_t i, int64_t at) { to[i] = from[at]; });
    }
  });
}

/// For a filter that sees one channel, unfolding would cost more than the product.
template <class T>
void filter_plane(const TapRuns& runs, int64_t step, const T* plane, const T* filter, Sum<T>* sums) {
  vectorized([&] {
    for (const TapRun& run : runs) {
      for_each_strided(run.count, step,
                       [to = sums + run.position, from = plane + run.element, weight = filter[run.tap]](
                           int64_t i, int64_t at) { to[i] = scalar::add(to[i], weight * from[at]); });
    }
  });
}

template <class T>
Tensor convolve(const Tensor& x, const Tensor& weights, const Tensor* bias, const Window& window, int64_t groups) {
  const int64_t filters = weights.dim(0) / groups, channels = weights.dim(1), taps = window.tap_count();
  const int64_t plane = window.plane_size(), positions = window.position_count(), rows = channels * taps;
  const Sum<T>* biases = bias_data<Sum<T>>(bias, weights.dim(0));
  const Scratch<Sum<T>> y(window.position_shape({x.dim(0), weights.dim(0)}));
  if (y.size() == 0) return y.tensor();

  const bool is_depthwise = channels == 1 && filters == 1, is_unfolded = window.is_identity() || channels == 0;
  const T* input = x.values<T>().data();
  const T* filter_data = is_depthwise ? weights.values<T>().data() : matrix_data<T>(weights);
  const int64_t width = is_unfolded && !is_depthwise ? positions : columns_per_part(window, rows);
  const int64_t images = x.dim(0) * groups, cost = product_cost(filters + 16, width, rows);
  parallel_each(ceil_div(positions, width), product_cost(images, cost, 16), [&](int64_t part) {
    const int64_t first = part * width, count = std::min(width, positions - first);
    const auto runs = is_unfolded && !is_depthwise ? TapRuns{} : window.runs({first, first + count});
    parallel_each(images, cost, [&](int64_t image) {
      const int64_t first_filter = image % groups * filters;
      const T* from = input + image * channels * plane;
      Sum<T>* to = y.data() + image * filters * positions + first;
      for (int64_t f = 0; f < filters; ++f)
        std::fill_n(to + f * positions, count, biases ? biases[first_filter + f] : 0);
      if (is_depthwise) return filter_plane(runs, window.step(), from, filter_data + first_filter * taps, to);

      const auto multiply_by = [&](MatrixView<T> columns) {
        gemm<T>({filters,
                 count,
                 rows,
                 {filter_data + first_filter * rows, rows},
                 columns,
                 to,
                 positions,
                 true,
                 product_cost(x.dim(0) * filters, positions, rows)});
      };
      if (is_unfolded) return multiply_by({from, plane});
      const Scratch<T> columns({channels, taps, count});
      parallel_each(channels, taps * count, [&](int64_t c) {
        std::fill_n(&columns[c * taps * count], taps * count, T{});
        unfold(runs, window.step(), from + c * plane, &columns[c * taps * count], count);
      });
      multiply_by({columns.data(), count});
    });
  });
  return y.tensor();
}

template <class T>
Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const Tensor* bias, const Window& window,
                           int64_t groups) {
  const int64_t channels = weights.dim(0) / groups, filters = weights.dim(1), taps = window.tap_count();
  const int64_t plane = window.plane_size(), positions = window.position_count();
  const int64_t all_filters = element_count(Ints{groups, filters});
  const T* biases = bias_data<T>(bias, all_filters);
  const Scratch<T> y(window.plane_shape({x.dim(0), all_filters}));
  if (y.size() == 0) return y.tensor();
  parallel_each(y.size() / plane, plane,
                [&](int64_t i) { std::fill_n(&y[i * plane], plane, biases ? biases[i % all_filters] : 0); });
  if (x.size() == 0) return y.tensor();

  const T* input = x.values<T>().data();
  const T* filter_data = matrix_data<T>(weights);
  // Neighbouring positions write to the same elements, so the work is shared out by filter.
  const int64_t block = std::clamp<int64_t>(256 / taps, 1, filters), blocks = ceil_div(filters, block);
  const int64_t width = columns_per_part(window, block * taps);
  for (int64_t first = 0; first < positions; first += width) {
    const int64_t count = std::min(width, positions - first);
    const TapRuns runs = window.runs({first, first + count});
    parallel_each(x.dim(0) * groups * blocks, product_cost(block * taps, count, channels + 16), [&](int64_t task) {
      const int64_t image = task / blocks, first_filter = task % blocks * block;
      const int64_t filter_count = std::min(block, filters - first_filter);
      const MatrixView<T> group_filters{filter_data + image % groups * channels * filters * taps, filters * taps, true};
      const Scratch<T> columns({filter_count, taps, count});
      gemm<T>({filter_count * taps,
               count,
               channels,
               group_filters.from(first_filter * taps, 0),
               {input + image * channels * positions + first, positions},
               columns.data(),
               count,
               false,
               product_cost(x.dim(0) * filters * taps, positions, channels)});
      for (int64_t f = 0; f < filter_count; ++f) {
        fold(runs, window.step(), &columns[f * taps * count], count, &y[(image * filters + first_filter + f) * plane]);
      }
    });
  }
  return y.tensor();
}

}  // namespace

template <class T>
void fold(const TapRuns& runs, int64_t step, const T* columns, int64_t stride, T* plane) {
  vectorized([&] {
    for (const TapRun& run : runs) {
      for_each_strided(run.count, step,
                       [from = columns + run.tap * stride + run.position, to = plane + run.element](
                           int64_t i, int64_t at) { to[at] = scalar::add(to[at], from[i]); });
    }
  });
}

template void fold(const TapRuns&, int64_t, const float*, int64_t, float*);
template void fold(const TapRuns&, int64_t, const double*, int64_t, double*);
template void fold(const TapRuns&, int64_t, const int64_t*, int64_t, int64_t*);

Window convolution_window(const Tensor& x, const Tensor& weights, const Attributes& attributes) {
  Window window = Window::over(spatial_dims(x), kernel_shape(weights, attributes), attributes);
  const int64_t channels = element_count(Ints{weights.dim(1), group_count(attributes, weights)});
  require(x.dim(1) == channels, "the data has {} channels, and the weights take {}", x.dim(1), channels);
  return window;
}

Tensor convolve(const Tensor& x, const Tensor& weights, const Tensor* bias, const Attributes& attributes) {
  const Window window = convolution_window(x, weights, attributes);
  return dispatch(TypeList<float, double, Centered>{}, x.type(),
                  [&]<class T> { return convolve<T>(x, weights, bias, window, group_count(attributes, weights)); });
}

Tensor convolve_transposed(const Tensor& x, const Tensor& weights, const Tensor* bias, const Attributes& attributes) {
  const auto positions = spatial_dims(x);
  std::optional<Ints> plane = attributes.optional<Ints>("output_shape");
  if (plane && plane->empty()) plane.reset();
  // Early exporters put the batch and the channels in as well.
  if (plane && std::ssize(*plane) == x.rank()) plane->erase(plane->begin(), plane->begin() + 2);
  const Window window = Window::with_positions(positions, kernel_shape(weights, attributes), attributes, plane);
  require(x.dim(1) == weights.dim(0), "the data has {} channels, and the weights take {}", x.dim(1), weights.dim(0));
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    return convolve_transposed<T>(x, weights, bias, window, group_count(attributes, weights));
  });
}

}  // namespace onnxfix
