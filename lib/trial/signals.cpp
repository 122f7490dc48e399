#include "trial/signals.h"

#include <cmath>
#include <numbers>
#include <ranges>

namespace onnxfix {
namespace {

/// Tells where an element lies along one axis of a tensor.
class AxisPosition {
 public:
  AxisPosition(const Shape& shape, size_t axis)
      : size(shape.at(axis)), stride_(element_count(std::span(shape).subspan(axis + 1))) {}

  int64_t operator()(int64_t element) const { return element / stride_ % size; }

  int64_t size;

 private:
  int64_t stride_;
};

/// The mean of one slow sine along each axis.
Floats smooth_wave(const Shape& shape, std::mt19937_64& random) {
  const auto long_axes = std::ranges::count_if(shape, [](int64_t dim) { return dim > 1; });
  Floats wave{0};
  for (const int64_t dim : shape) {
    if (dim == 1) continue;
    const double periods = 1 + 4 * draw_unit(random);
    const double phase = draw_unit(random);
    Floats sine;
    for (int64_t i = 0; i < dim; ++i) {
      const double turns = phase + periods * static_cast<double>(i) / static_cast<double>(dim);
      sine.push_back(static_cast<float>(std::sin(2 * std::numbers::pi * turns) / static_cast<double>(long_axes)));
    }
    Floats sums;
    for (const auto [outer, inner] : std::views::cartesian_product(wave, sine)) sums.push_back(outer + inner);
    wave = std::move(sums);
  }
  return wave;
}

/// Numbers from -1 to 1. The constant ones aren't round, since round ones would be exact in float16, or lie on a
/// threshold.
Floats pattern(const Shape& shape, Texture texture, std::mt19937_64& random) {
  const auto noise = [&] { return static_cast<float>(draw_unit(random) + draw_unit(random) - 1); };
  Floats numbers(element_count(shape), 0.9813F);
  if (texture == Texture::noise) std::ranges::generate(numbers, noise);
  if (texture != Texture::mixed) return numbers;

  numbers = smooth_wave(shape, random);
  const auto longest = std::ranges::find_last(shape, std::ranges::max(shape)).begin();
  const AxisPosition position(shape, longest - shape.begin());
  for (auto [element, number] : std::views::enumerate(numbers)) {
    const int64_t sixth = 6 * position(element) / position.size;
    if (sixth < 2) number = noise();
    if (sixth == 4) number = 0.8871F;
    if (sixth == 5) number = -0.3137F;
  }
  return numbers;
}

}  // namespace

Tensor make_signal(const Shape& shape, std::span<const NumberRange> ranges, Texture texture, std::mt19937_64& random) {
  if (element_count(shape) == 0) return {DataType::float32, shape};
  // The axis in front serves a scalar, and ranges that fit no axis.
  Shape padded{1};
  padded.append_range(shape);
  const auto features = std::ranges::find_last(padded, std::ssize(ranges));
  const AxisPosition feature_of(padded, features.empty() ? 0 : features.begin() - padded.begin());

  Floats numbers = pattern(padded, texture, random);
  for (auto [element, number] : std::views::enumerate(numbers)) {
    const NumberRange& range = ranges[feature_of(element)];
    number = static_cast<float>(std::lerp(range.low, range.high, (number + 1.0) / 2));
  }
  return Tensor::of(shape, numbers);
}

}  // namespace onnxfix
