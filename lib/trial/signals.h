#pragma once

// Made-up pixels, samples and features. Noise alone is a poor stand-in for them: its terms cancel in every sum, where
// those of a clear sky or of silence add up.

#include <random>
#include <span>

#include "trial/test_inputs.h"

namespace onnxfix {

enum class Texture : uint8_t {
  noise,
  /// Close to the top of the range throughout.
  constant,
  /// Along the longest axis: noise, then a smooth wave, then a high and a low constant stretch.
  mixed,
};

/// A float32 tensor. Several ranges are for the features of the last axis that has as many.
Tensor make_signal(const Shape& shape, std::span<const NumberRange> ranges, Texture texture, std::mt19937_64& random);

/// A number from 0 up to 1. The standard library's distributions differ between versions.
inline double draw_unit(std::mt19937_64& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

}  // namespace onnxfix
