// The ops of object detectors: choosing among boxes, and pooling what lies in them.

#include <algorithm>
#include <cmath>
#include <optional>

#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"
#include "exec/nn/sampler.h"
#include "exec/nn/window.h"
#include "ir/dispatch.h"

namespace onnxfix {
namespace {

struct Box {
  float top, left, bottom, right;

  static Box from_corners(const float* v) {
    return {std::min(v[0], v[2]), std::min(v[1], v[3]), std::max(v[0], v[2]), std::max(v[1], v[3])};
  }
  static Box from_center(const float* v) {
    return {v[1] - v[3] / 2, v[0] - v[2] / 2, v[1] + v[3] / 2, v[0] + v[2] / 2};
  }

  float area() const { return (bottom - top) * (right - left); }
};

float intersection_over_union(const Box& a, const Box& b) {
  const Box both{std::max(a.top, b.top), std::max(a.left, b.left), std::min(a.bottom, b.bottom),
                 std::min(a.right, b.right)};
  if (both.bottom <= both.top || both.right <= both.left) return 0;
  return both.area() / (a.area() + b.area() - both.area());
}

/// The indices of the scores above the threshold, from the highest down.
Ints ranking(std::span<const float> scores, std::optional<float> threshold) {
  Ints indices;
  for (int64_t i = 0; i < std::ssize(scores); ++i) {
    if (threshold ? scores[i] > *threshold : !std::isnan(scores[i])) indices.push_back(i);
  }
  std::ranges::stable_sort(indices, std::greater{}, [&](int64_t i) { return scores[i]; });
  return indices;
}

Outputs non_max_suppression(const Call& call) {
  const Tensor boxes = expect_shape(call[0], "boxes", {-1, -1, 4});
  const int64_t box_count = boxes.dim(1);
  const Tensor scores = expect_shape(call[1], "scores", {boxes.dim(0), -1, box_count});
  const int64_t limit = call.has(2) ? call[2].only_int() : 0;
  const auto number = [&](size_t input) {
    return call.has(input) ? std::optional<float>(call[input].only_double()) : std::nullopt;
  };
  const float max_overlap = number(3).value_or(0);
  require(max_overlap >= 0 && max_overlap <= 1, "iou_threshold must be between 0 and 1");
  const auto make_box = call.attributes.flag("center_point_box") ? Box::from_center : Box::from_corners;

  Ints selected;
  for (int64_t row = 0; row * box_count < scores.size(); ++row) {
    const int64_t batch = row / scores.dim(1);
    const float* coordinates = boxes.values<float>().data() + batch * box_count * 4;
    std::vector<Box> kept;
    for (const int64_t index : ranking(scores.values<float>().subspan(row * box_count, box_count), number(4))) {
      if (std::ssize(kept) >= limit) break;
      const Box box = make_box(coordinates + index * 4);
      if (index % 64 == 0) check_deadline();
      if (std::ranges::any_of(kept,
                              [&](const Box& other) { return intersection_over_union(box, other) > max_overlap; }))
        continue;
      kept.push_back(box);
      selected.insert(selected.end(), {batch, row % scores.dim(1), index});
    }
  }
  return Tensor::of({std::ssize(selected) / 3, 3}, selected);
}

/// Far beyond any image, and small enough to count with.
template <class T>
T checked_coordinate(T coordinate) {
  require(std::abs(coordinate) < T{1e9}, "a region can't have the coordinate {}", coordinate);
  return coordinate;
}

/// Makes [regions, channels, height, width] by calling `pool(region, row, column, bin)` for each bin of each region.
/// The bin's next channel is `height * width` further.
template <class T, class Pool>
Tensor pool_regions(const Tensor& x, int64_t regions, const Ints& size, Pool pool) {
  require(size.size() == 2 && element_count(size) > 0, "the output can't have the size {}", to_string(size));
  const Scratch<T> y({regions, x.dim(1), size[0], size[1]}, 0);
  const int64_t bins = size[0] * size[1];
  parallel_each(y.size() > 0 ? regions * bins : 0, 100 * x.dim(1), [&](int64_t i) {
    pool(i / bins, i % bins / size[1], i % size[1], &y[i / bins * x.dim(1) * bins + i % bins]);
  });
  return y.tensor();
}

template <class T>
const T* image_at(const Tensor& x, int64_t index) {
  require(index >= 0 && index < x.dim(0), "the batch has no image {}", index);
  return x.values<T>().data() + index * (x.size() / x.dim(0));
}

/// A region along one axis: bins of equal size, with evenly spaced samples in each.
template <class T>
struct Bins {
  T start, size;
  int64_t samples;

  T sample(int64_t bin, int64_t i) const { return start + bin * size + (i + T{0.5}) * size / samples; }
};

Outputs roi_align(const Call& call, bool half_pixel) {
  const Tensor x = expect_shape(call[0], "X", {-1, -1, -1, -1}), rois = expect_shape(call[1], "rois", {-1, 4});
  const Ints images = expect_shape(call[2], "batch_indices", {rois.dim(0)}).ints();
  const Attributes& attributes = call.attributes;
  const Ints size{attributes.get<int64_t>("output_height", 1), attributes.get<int64_t>("output_width", 1)};
  const auto scale = attributes.get<float>("spatial_scale", 1);
  const auto sampling_ratio = attributes.get<int64_t>("sampling_ratio", 0);
  require(sampling_ratio >= 0 && sampling_ratio < 1'000'000'000, "sampling_ratio can't be {}", sampling_ratio);
  const bool takes_max = choice<bool>(attributes, "mode", {{"avg", false}, {"max", true}});
  const int64_t channels = x.dim(1), plane = x.dim(2) * x.dim(3);

  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const auto bins_along = [&](int64_t region, size_t axis) {
      const T* corners = &rois.values<T>()[region * 4 + 1 - axis];
      const T start = checked_coordinate(corners[0] * scale) - (half_pixel ? T{0.5} : 0);
      const T end = checked_coordinate(corners[2] * scale) - (half_pixel ? T{0.5} : 0);
      const T bin = (half_pixel ? end - start : std::max<T>(end - start, 1)) / size[axis];
      return Bins<T>{start, bin, sampling_ratio > 0 ? sampling_ratio : std::max<int64_t>(0, std::ceil(bin))};
    };
    return pool_regions<T>(x, rois.dim(0), size, [&](int64_t region, int64_t row, int64_t column, T* bin) {
      const T* image = image_at<T>(x, images[region]);
      const Bins<T> rows = bins_along(region, 0), columns = bins_along(region, 1);
      const int64_t samples = rows.samples * columns.samples;
      Sampler sampler(spatial_dims(x), Interpolation::linear, Beyond::zeros);
      for (int64_t i = 0; i < samples; ++i) {
        if (i % 256 == 255) check_deadline();
        // The border reaches one element beyond the image. After that come zeros.
        sampler.move_to([&](size_t axis) -> double {
          const T at = axis == 0 ? rows.sample(row, i / columns.samples) : columns.sample(column, i % columns.samples);
          const auto length = static_cast<T>(x.shape()[2 + axis]);
          return at < -1 || at > length ? -2 : std::min(std::max<T>(at, 0), length - 1);
        });
        for (int64_t c = 0; c < channels; ++c) {
          T& result = bin[c * size[0] * size[1]];
          if (!takes_max) {
            result += sampler.read(image + c * plane) / samples;
            continue;
          }
          // The standard's tests take the largest of the four weighted corners, not their sum.
          double largest = sampler.taps().size() < 4 ? 0 : -HUGE_VAL;
          for (const auto& [element, weight] : sampler.taps())
            largest = std::max(largest, weight * image[c * plane + element]);
          result = i == 0 ? largest : std::max<T>(result, largest);
        }
      }
    });
  });
}

Outputs roi_align_10(const Call& call) {
  const auto mode = call.attributes.get<std::string>("coordinate_transformation_mode", "output_half_pixel");
  require(mode == "half_pixel" || mode == "output_half_pixel", "'{}' is not a coordinate_transformation_mode", mode);
  return roi_align(call, mode == "half_pixel");
}

/// Only the default has changed.
Outputs roi_align_16(const Call& call) {
  return call.attributes.has("coordinate_transformation_mode") ? roi_align_10(call) : roi_align(call, true);
}

Outputs max_roi_pool(const Call& call) {
  const Tensor x = expect_shape(call[0], "X", {-1, -1, -1, -1}), rois = expect_shape(call[1], "rois", {-1, 5});
  const Ints size = call.attributes.get<Ints>("pooled_shape");
  const auto scale = call.attributes.get<float>("spatial_scale", 1);
  const int64_t height = x.dim(2), width = x.dim(3);
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    return pool_regions<T>(x, rois.dim(0), size, [&](int64_t region, int64_t row, int64_t column, T* bin) {
      const T* roi = &rois.values<T>()[region * 5];
      const auto elements_along = [&](size_t axis, int64_t index) {
        const auto corner = [&](size_t at) { return std::llround(checked_coordinate(roi[at - axis] * scale)); };
        const float step = static_cast<float>(std::max(corner(4) - corner(2) + 1, 1LL)) / size[axis];
        const auto clamped = [&](float offset) {
          return std::clamp<int64_t>(corner(2) + std::llround(offset), 0, x.shape()[2 + axis]);
        };
        return Interval{clamped(std::floor(index * step)), clamped(std::ceil((index + 1) * step))};
      };
      const T* image = image_at<T>(x, static_cast<int64_t>(checked_coordinate(roi[0])));
      const Interval rows = elements_along(0, row), columns = elements_along(1, column);
      if (rows.size() <= 0 || columns.size() <= 0) return;
      for (int64_t c = 0; c < x.dim(1); ++c) {
        T largest = -HUGE_VAL;
        for (int64_t i = rows.begin; i < rows.end; ++i) {
          const T* line = image + (c * height + i) * width;
          largest = std::max(largest, *std::max_element(line + columns.begin, line + columns.end));
        }
        bin[c * size[0] * size[1]] = largest;
      }
    });
  });
}

}  // namespace

KernelTable detection_kernels() {
  return {
      {"MaxRoiPool", 1, in_float32<max_roi_pool>},
      {"NonMaxSuppression", 10, in_float32<non_max_suppression>},
      {"RoiAlign", 10, in_float32<roi_align_10>},
      {"RoiAlign", 16, in_float32<roi_align_16>},
  };
}

}  // namespace onnxfix
