// Resize and Upsample, one axis at a time. Coordinates are computed in float32, the type of the scales: which
// element is nearest can depend on their rounding.

#include <cmath>
#include <limits>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/interpolation.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

struct ResizedAxis {
  size_t index;
  int64_t input, output;
  float scale;
  /// The output's length before it was rounded down.
  float exact_output;
  /// The region of interest, as fractions of the input.
  float start = 0, end = 1;

  float last() const { return static_cast<float>(input - 1); }
};

/// From a position in the output to one in the input.
using Transformation = float (*)(float, const ResizedAxis&);

float asymmetric(float x, const ResizedAxis& axis) { return x / axis.scale; }
float half_pixel(float x, const ResizedAxis& axis) { return (x + 0.5F) / axis.scale - 0.5F; }
float pytorch_half_pixel(float x, const ResizedAxis& axis) { return axis.output > 1 ? half_pixel(x, axis) : 0; }
float tf_half_pixel_for_nn(float x, const ResizedAxis& axis) { return (x + 0.5F) / axis.scale; }
float align_corners(float x, const ResizedAxis& axis) {
  return axis.output > 1 ? x * axis.last() / (axis.exact_output - 1) : 0;
}

float half_pixel_symmetric(float x, const ResizedAxis& axis) {
  const float adjustment = axis.output / (axis.scale * axis.input);
  return axis.input / 2.0F * (1 - adjustment) + (x + 0.5F) / axis.scale - 0.5F;
}

float tf_crop_and_resize(float x, const ResizedAxis& axis) {
  if (axis.output == 1) return 0.5F * (axis.start + axis.end) * axis.last();
  return axis.start * axis.last() + x * (axis.end - axis.start) * axis.last() / (axis.output - 1);
}

using Rounding = float (*)(float, const ResizedAxis&);

float round_prefer_floor(float x, const ResizedAxis&) {
  return x - std::floor(x) == 0.5F ? std::floor(x) : std::round(x);
}
float round_prefer_ceil(float x, const ResizedAxis&) { return std::round(x); }
float round_down(float x, const ResizedAxis&) { return std::floor(x); }
float round_up(float x, const ResizedAxis&) { return std::ceil(x); }
/// Resize-10 doesn't say how to round. This is what its test data and onnxruntime do.
float round_up_if_shrinking(float x, const ResizedAxis& axis) { return axis.scale < 1 ? std::ceil(x) : std::floor(x); }

/// The defaults are what Upsample and Resize-10 do.
struct Method {
  Interpolation interpolation;
  Transformation transformation = asymmetric;
  Rounding rounding = round_up_if_shrinking;
  float cubic_a = -0.75F;
  bool exclude_outside = false;
  bool antialias = false;
  float extrapolation_value = 0;

  /// Never far outside the input, and never NaN.
  float source(int64_t position, const ResizedAxis& axis) const {
    return std::fmin(std::fmax(transformation(static_cast<float>(position), axis), -2 * axis.last() - 4),
                     3 * axis.last() + 4);
  }
};

int64_t clamped(int64_t index, const ResizedAxis& axis) { return std::clamp<int64_t>(index, 0, axis.input - 1); }

Tensor take_nearest(const Tensor& x, const ResizedAxis& axis, const Method& method) {
  const Scratch<int64_t> indices({axis.output});
  for (int64_t i = 0; i < axis.output; ++i) {
    indices[i] = clamped(static_cast<int64_t>(method.rounding(method.source(i, axis), axis)), axis);
  }
  return take(x, static_cast<int64_t>(axis.index), indices.tensor());
}

/// For each output position, `taps` input positions and their weights.
struct Filter {
  int64_t taps;
  Scratch<int64_t> indices;
  Scratch<double> weights;
};

Filter make_filter(const ResizedAxis& axis, const Method& method) {
  const bool is_cubic = method.interpolation == Interpolation::cubic;
  const double squeeze = method.antialias ? std::min(axis.scale, 1.0F) : 1;
  const auto reach = static_cast<int64_t>(std::ceil((is_cubic ? 2 : 1) / squeeze)), taps = 2 * reach;
  Filter filter{taps, Scratch<int64_t>({axis.output, taps}), Scratch<double>({axis.output, taps})};
  for (int64_t i = 0; i < axis.output; ++i) {
    const double center = method.source(i, axis);
    double total = 0;
    for (int64_t t = 0; t < taps; ++t) {
      const int64_t index = static_cast<int64_t>(std::floor(center)) - reach + 1 + t;
      const double distance = (index - center) * squeeze;
      const double weight = is_cubic ? cubic_weight(distance, method.cubic_a) : linear_weight(distance);
      filter.indices[i * taps + t] = clamped(index, axis);
      total += filter.weights[i * taps + t] = method.exclude_outside && index != clamped(index, axis) ? 0 : weight;
    }
    for (int64_t t = 0; t < taps && total != 0; ++t) filter.weights[i * taps + t] /= total;
  }
  return filter;
}

Tensor interpolate(const Tensor& x, const ResizedAxis& axis, const Filter& filter) {
  const AxisSplit split(x.shape(), axis.index);
  Shape shape = x.shape();
  shape[axis.index] = axis.output;
  return dispatch(FloatTypes{}, x.type(), [&]<class T> {
    const Scratch<T> y(shape, 0);
    const T* from = x.values<T>().data();
    parallel_each(split.outer, product_cost(axis.output, 16 * filter.taps, split.inner), [&](int64_t outer) {
      for (int64_t i = 0; i < axis.output; ++i) {
        T* to = &y[(outer * axis.output + i) * split.inner];
        for (int64_t tap = i * filter.taps; tap < (i + 1) * filter.taps; ++tap) {
          const auto weight = static_cast<T>(filter.weights[tap]);
          const T* line = from + (outer * axis.input + filter.indices[tap]) * split.inner;
          if (weight != 0) for_each_lane(split.inner, [=](int64_t j) { to[j] += weight * line[j]; });
        }
      }
    });
    return y.tensor();
  });
}

/// Integers are rounded to the nearest that their type has.
Tensor narrowed(const Tensor& x, DataType type) {
  if (x.type() == type || !is_integer(type)) return cast(x, type);
  return dispatch(IntegerTypes{}, type, [&]<class T> {
    return map_elements<double>(x, [](double v) {
      using Limits = std::numeric_limits<T>;
      return v >= double(Limits::max()) ? Limits::max() : convert<T>(std::fmax(std::nearbyint(v), Limits::min()));
    });
  });
}

void extrapolate(Tensor& y, const ResizedAxis& axis, const Method& method) {
  const Tensor value = cast(Tensor::scalar(method.extrapolation_value), y.type());
  for (int64_t i = 0; i < axis.output; ++i) {
    if (const float source = method.source(i, axis); source >= 0 && source <= axis.last()) continue;
    const Subarray outside = Subarray::whole(y.shape()).narrow(axis.index, i, 1);
    copy_region(value, {outside.shape, Ints(outside.shape.size())}, y, outside);
  }
}

Tensor resize(const Tensor& x, std::vector<ResizedAxis> axes, const Method& method) {
  Shape shape = x.shape();
  for (const ResizedAxis& axis : axes) shape[axis.index] = axis.output;
  if (element_count(shape) == 0) return {x.type(), shape};
  require(x.size() > 0, "an empty tensor can't be resized to {}", to_string(shape));
  std::erase_if(axes, [](const ResizedAxis& axis) { return axis.scale == 1 && axis.start == 0 && axis.end == 1; });
  // Shrinking first keeps what lies between input and output small.
  std::ranges::stable_sort(axes, {}, [](const ResizedAxis& axis) { return std::pair(axis.scale > 1, ~axis.index); });

  const bool is_nearest = method.interpolation == Interpolation::nearest;
  Tensor y = is_nearest || axes.empty() ? x : is_integer(x.type()) ? cast(x, DataType::float64) : widened(x);
  for (const ResizedAxis& axis : axes) {
    y = is_nearest ? take_nearest(y, axis, method) : interpolate(y, axis, make_filter(axis, method));
  }
  y = narrowed(y, x.type());
  if (method.transformation != tf_crop_and_resize) return y;
  Tensor cropped = Tensor::uninitialized(y.type(), shape);
  copy_region(y, Subarray::whole(shape), cropped, Subarray::whole(shape));
  for (const ResizedAxis& axis : axes) extrapolate(cropped, axis, method);
  return cropped;
}

int64_t to_length(float length) {
  require(length < 0x1p56F, "the output is too large");
  return static_cast<int64_t>(length);
}

std::vector<ResizedAxis> by_scales(const Tensor& x, const Ints& axes, const std::vector<double>& scales) {
  require(scales.size() == axes.size(), "there are {} scales for {} axes", scales.size(), axes.size());
  std::vector<ResizedAxis> resized;
  for (const size_t index : normalize_axes(axes, x.rank())) {
    const auto scale = static_cast<float>(scales[resized.size()]);
    require(scale > 0, "a scale can't be {}", scale);
    const int64_t input = x.shape()[index];
    resized.push_back({index, input, scale == 1 ? input : to_length(scale * input), scale, scale * input});
  }
  return resized;
}

std::vector<ResizedAxis> by_sizes(const Tensor& x, const Ints& axes, const Ints& sizes, const Attributes& attributes) {
  require(sizes.size() == axes.size(), "there are {} sizes for {} axes", sizes.size(), axes.size());
  element_count(sizes);
  std::vector<ResizedAxis> resized;
  for (const size_t index : normalize_axes(axes, x.rank())) {
    const int64_t input = x.shape()[index], output = sizes[resized.size()];
    const auto length = static_cast<float>(output);
    require(input > 0 || output == 0, "an empty axis can't be resized to {}", output);
    resized.push_back({index, input, output, input > 0 ? length / input : 1, length});
  }
  enum class Policy { stretch, not_larger, not_smaller };
  using enum Policy;
  const auto policy = choice<Policy>(attributes, "keep_aspect_ratio_policy",
                                     {{"stretch", stretch}, {"not_larger", not_larger}, {"not_smaller", not_smaller}});
  if (policy == stretch) return resized;
  const auto [least, most] = std::ranges::minmax(resized, {}, &ResizedAxis::scale);
  for (ResizedAxis& axis : resized) {
    axis.scale = policy == not_larger ? least.scale : most.scale;
    axis.exact_output = std::round(axis.scale * axis.input);
    axis.output = to_length(axis.exact_output);
  }
  return resized;
}

Interpolation interpolation_of(const Call& call) {
  using enum Interpolation;
  return choice<Interpolation>(call.attributes, "mode",
                               {{"nearest", nearest}, {"linear", linear}, {"bilinear", linear}, {"cubic", cubic}});
}

Outputs resize_by_scales(const Call& call, const std::vector<double>& scales) {
  return resize(call[0], by_scales(call[0], axis_range(0, call[0].rank()), scales), {interpolation_of(call)});
}

Outputs upsample(const Call& call) {
  const Attributes& attributes = call.attributes;
  std::vector<double> scales;
  if (call.has(1) || call.has(2)) {  // Some exporters put them where Resize has them.
    scales = call[call.has(1) ? 1 : 2].doubles();
  } else if (attributes.has("height_scale")) {
    scales = {1, 1, attributes.get<float>("height_scale"), attributes.get<float>("width_scale")};
  } else {
    scales.assign_range(attributes.get<Floats>("scales"));
  }
  for (const double scale : scales) require(scale >= 1, "a scale can't be {}", scale);
  return resize_by_scales(call, scales);
}

Method method_of(const Call& call) {
  const Attributes& attributes = call.attributes;
  return {interpolation_of(call),
          choice<Transformation>(attributes, "coordinate_transformation_mode",
                                 {{"half_pixel", half_pixel},
                                  {"half_pixel_symmetric", half_pixel_symmetric},
                                  {"pytorch_half_pixel", pytorch_half_pixel},
                                  {"align_corners", align_corners},
                                  {"asymmetric", asymmetric},
                                  {"tf_half_pixel_for_nn", tf_half_pixel_for_nn},
                                  {"tf_crop_and_resize", tf_crop_and_resize}}),
          choice<Rounding>(attributes, "nearest_mode",
                           {{"round_prefer_floor", round_prefer_floor},
                            {"round_prefer_ceil", round_prefer_ceil},
                            {"floor", round_down},
                            {"ceil", round_up}}),
          attributes.get<float>("cubic_coeff_a", -0.75F),
          attributes.flag("exclude_outside"),
          attributes.flag("antialias"),
          attributes.get<float>("extrapolation_value", 0)};
}

/// The number of inputs tells Resize-10 from its successors, whatever the opset.
Outputs resize(const Call& call) {
  const Tensor& x = call[0];
  if (call.inputs.size() == 2) {
    for (const Attribute& attribute : call.attributes) {
      require(attribute.name == "mode", "with two inputs it has no attribute '{}'", attribute.name);
    }
    return resize_by_scales(call, call[1].doubles());
  }
  const auto is_used = [&](size_t input) { return call.has(input) && call[input].size() > 0; };
  require(is_used(2) != is_used(3), "it takes either scales or sizes");
  const Ints indices = call.attributes.get<Ints>("axes", axis_range(0, x.rank()));
  auto axes =
      is_used(2) ? by_scales(x, indices, call[2].doubles()) : by_sizes(x, indices, call[3].ints(), call.attributes);
  const Method method = method_of(call);
  if (method.transformation == tf_crop_and_resize && is_used(1)) {
    const std::vector<double> roi = expect_shape(call[1], "roi", {2 * std::ssize(axes)}).doubles();
    for (size_t i = 0; i < axes.size(); ++i) {
      axes[i].start = static_cast<float>(roi[i]);
      axes[i].end = static_cast<float>(roi[axes.size() + i]);
    }
  }
  return resize(x, axes, method);
}

}  // namespace

KernelTable resize_kernels() {
  return {
      {"Resize", 10, resize},
      {"Upsample", 1, upsample},
  };
}

}  // namespace onnxfix
