#pragma once

// Inputs like those that a model is made for. Whether float16 will do depends on the size of the numbers, so these are
// made with more care than test_inputs.h alone takes. They don't depend on --seed.

#include "trial/signals.h"

namespace onnxfix {

enum class Loudness : uint8_t {
  /// In the range that the user has stated or that the model expects, or else like normalized data.
  ordinary,
  /// As large as the data might be, such as pixels up to 255.
  loud,
  /// As small as it might be, such as a whisper.
  quiet,
};

struct InputStyle {
  Sizing sizing;
  Loudness loudness = Loudness::ordinary;
  Texture texture = Texture::mixed;
  uint64_t draw = 0;
  /// A factor for the ranges that are only guessed.
  double gain = 1;
};

/// The description names the ranges too: "pixels in 0:255, batch=1".
TestInputs make_plausible_inputs(const Graph& graph, Analysis& analysis, InputOptions options, const InputStyle& style);

/// Sizes as in real use, followed by others for models that take none of those.
std::vector<Sizing> plausible_sizings(const Graph& graph, Analysis& analysis);

/// The same sizing with far longer dynamic axes, the longest first. Empty if there are no such axes.
std::vector<Sizing> longer_sizings(const Graph& graph, Analysis& analysis, Sizing sizing);

}  // namespace onnxfix
