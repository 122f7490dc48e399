// Ops that read an image at positions that are data: GridSample with AffineGrid, and DeformConv.

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/convolution.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/nn/sampler.h"

namespace onnxfix {
namespace {

Outputs grid_sample(const Call& call) {
  using enum Interpolation;
  const Tensor x = is_float(call[0].type()) ? widened(call[0]) : cast(call[0], DataType::float64);
  const auto plane = spatial_dims(x);
  const int64_t rank = std::ssize(plane), channels = x.dim(1), plane_size = element_count(plane);
  const Tensor grid = widened_like(x, call[1]);
  require(grid.rank() == x.rank() && grid.dim(0) == x.dim(0) && grid.dim(-1) == rank, "the grid doesn't fit the input");
  const bool aligns_corners = call.attributes.flag("align_corners");
  const auto interpolation = choice<Interpolation>(
      call.attributes, "mode",
      {{"linear", linear}, {"bilinear", linear}, {"nearest", nearest}, {"cubic", cubic}, {"bicubic", cubic}});
  const auto beyond =
      choice<Beyond>(call.attributes, "padding_mode",
                     {{"zeros", Beyond::zeros},
                      {"border", Beyond::border},
                      {"reflection", aligns_corners ? Beyond::mirror_at_centers : Beyond::mirror_at_edges}});
  Shape shape{x.dim(0), channels};
  shape.insert(shape.end(), grid.shape().begin() + 1, grid.shape().end() - 1);
  const int64_t points = element_count(std::span(shape).subspan(2));

  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Scratch<T> y(shape);
    const T *from = x.values<T>().data(), *coordinates = grid.values<T>().data();
    parallel_for(grid.size() / rank, 10 * channels + 50, [&](int64_t begin, int64_t end) {
      Sampler sampler(plane, interpolation, beyond);
      for (int64_t point = begin; point < end; ++point) {
        if (point % 64 == 0) check_deadline();
        // The grid lists the last axis first, and spans each from -1 to 1.
        sampler.move_to([&](size_t axis) {
          const T coordinate = coordinates[(point + 1) * rank - 1 - axis];
          // onnxruntime reads the first edge for a coordinate that is no number.
          const T shifted = std::isfinite(coordinate) ? coordinate + 1 : 0;
          return aligns_corners ? shifted / 2 * (plane[axis] - 1) : (shifted * plane[axis] - 1) / 2;
        });
        for (int64_t c = point / points * channels; c < (point / points + 1) * channels; ++c) {
          y[c * points + point % points] = sampler.read(from + c * plane_size);
        }
      }
    });
    return cast(y.tensor(), call[0].type());
  });
}

Outputs affine_grid(const Call& call) {
  const Ints size = call[1].ints();
  require(size.size() == 4 || size.size() == 5, "the size must have 4 or 5 entries");
  element_count(size);
  const int64_t rank = std::ssize(size) - 2, points = element_count(std::span(size).subspan(2));
  const Tensor theta = cast(expect_shape(call[0], "theta", {size[0], rank, rank + 1}), DataType::float64);
  const bool aligns_corners = call.attributes.flag("align_corners");
  // Each point as (x, y, z, 1).
  const Scratch<double> base({points, rank + 1}, 1);
  for (int64_t point = 0; point < points; ++point) {
    for (int64_t axis = 0, rest = point; axis < rank; rest /= size[rank + 1 - axis], ++axis) {
      const int64_t length = size[rank + 1 - axis], i = rest % length;
      base[point * (rank + 1) + axis] =
          (aligns_corners ? 2.0 * i / std::max<int64_t>(length - 1, 1) : (2.0 * i + 1) / length) - 1;
    }
  }
  Shape shape = size;
  shape.erase(shape.begin() + 1);
  shape.push_back(rank);
  return cast(matmul(base.tensor(), theta, {.b = true}).reshaped(shape), call[0].type());
}

/// The unfolded input as [batch, offset groups, their channels, taps, positions], with each tap moved by its offset.
template <class T>
Tensor unfold_deformed(const Tensor& x, const Tensor& offsets, const Window& window, int64_t groups) {
  const int64_t channels = x.dim(1) / groups, taps = window.tap_count(), positions = window.position_count();
  const int64_t rank = x.rank() - 2, plane_size = window.plane_size();
  const Scratch<T> columns({x.dim(0), groups, channels, taps, positions});
  const T *from = x.values<T>().data(), *shifts = offsets.values<T>().data();
  const Ints tap_strides = strides_of(window.kernel_shape()), position_strides = strides_of(window.position_shape({}));
  parallel_each(columns.size() > 0 ? x.dim(0) * groups * taps : 0, 10 * channels * positions, [&](int64_t row) {
    const int64_t image = row / taps, tap = row % taps;
    Sampler sampler(spatial_dims(x), Interpolation::linear, Beyond::zeros);
    for (int64_t position = 0; position < positions; ++position) {
      sampler.move_to([&](size_t i) {
        const WindowAxis& axis = window.axes()[i];
        return axis.element(position / position_strides[i] % axis.positions, tap / tap_strides[i] % axis.kernel) +
               double{shifts[(row * rank + i) * positions + position]};
      });
      for (int64_t c = image * channels; c < (image + 1) * channels; ++c) {
        columns[(c * taps + tap) * positions + position] = sampler.read(from + c * plane_size);
      }
    }
  });
  return columns.tensor();
}

Outputs deform_conv(const Call& call) {
  const Tensor &x = call[0], &w = call[1];
  const Window window = convolution_window(x, w, call.attributes);
  const auto groups = call.attributes.get<int64_t>("group", 1),
             offset_groups = call.attributes.get<int64_t>("offset_group", 1);
  require(offset_groups > 0 && x.dim(1) % offset_groups == 0, "{} channels don't make {} groups", x.dim(1),
          offset_groups);
  const int64_t batch = x.dim(0), taps = window.tap_count(), positions = window.position_count();
  const int64_t all_taps = element_count(Ints{offset_groups, taps}), rows = w.dim(1) * taps;
  const Tensor offsets = expect_shape(call[2], "the offset", window.position_shape({batch, all_taps * (x.rank() - 2)}));
  Tensor columns =
      dispatch(FloatTypes{}, x.type(), [&]<class T> { return unfold_deformed<T>(x, offsets, window, offset_groups); });
  if (call.has(4)) {
    const Tensor mask = expect_shape(call[4], "the mask", window.position_shape({batch, all_taps}));
    columns = multiply(columns, mask.reshaped({batch, offset_groups, 1, taps, positions}));
  }
  const Tensor y =
      matmul(w.reshaped({groups, w.dim(0) / groups, rows}), columns.reshaped({batch, groups, rows, positions}))
          .reshaped(window.position_shape({batch, w.dim(0)}));
  return call.has(3) ? add(y, along_axis(call[3], "the bias", y, 1)) : y;
}

}  // namespace

KernelTable sampling_kernels() {
  return {
      {"AffineGrid", 20, affine_grid},
      {"DeformConv", 19, in_float32<deform_conv>},
      {"GridSample", 16, grid_sample},
  };
}

}  // namespace onnxfix
