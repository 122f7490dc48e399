#include "trial/plausible_inputs.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"
#include "ir/walk.h"
#include "trial/expected_range.h"

namespace onnxfix {
namespace {

bool is_image(const Shape& shape) {
  const auto counts_colors = [](int64_t dim) { return dim == 1 || dim == 3 || dim == 4; };
  if (shape.size() == 3) return shape.front() == 3 || shape.back() == 3;
  return shape.size() == 4 && (counts_colors(shape[1]) || counts_colors(shape[3]));
}

/// What a network has computed, such as a decoder's cache or a speaker's style, has the modest size of that network's
/// values.
bool is_networks_own(const Value& input) {
  return mentions(lower_case(input.name), {"past", "cache", "hidden", "state", "embed", "style", "speaker"});
}

NumberRange guessed_range(const Shape& shape, Loudness loudness) {
  switch (loudness) {
    case Loudness::loud: return {is_image(shape) ? 0.0 : -255.0, 255};
    case Loudness::quiet: return is_image(shape) ? NumberRange{0, 1} : NumberRange{-2e-4, 2e-4};
    default: return {-2.5, 2.5};
  }
}

/// A range around 0, such as that of sound, also holds faint signals.
NumberRange quieter(NumberRange range) {
  constexpr double faint = 2e-4;
  return range.low == -range.high ? NumberRange{faint * range.low, faint * range.high} : range;
}

/// Real data has outliers beyond what its mean and its spread suggest.
NumberRange louder(NumberRange range) {
  const double width = range.high - range.low;
  return {range.low - width, range.high + width};
}

std::vector<NumberRange> ranges_for(const Value& input, const Shape& shape, Analysis& analysis,
                                    const InputOptions& options, const InputStyle& style) {
  const auto stated = options.ranges.find(input.name);
  const bool is_stated = stated != options.ranges.end();
  std::vector<NumberRange> ranges = is_stated ? std::vector{stated->second} : expected_ranges(input, analysis);
  if (ranges.empty()) {
    const NumberRange guess = is_networks_own(input) ? NumberRange{-1, 1} : guessed_range(shape, style.loudness);
    return {{style.gain * guess.low, style.gain * guess.high}};
  }
  for (NumberRange& range : ranges) {
    if (style.loudness == Loudness::quiet) range = quieter(range);
    if (style.loudness == Loudness::loud && !is_stated) range = louder(range);
  }
  return ranges;
}

std::string describe_ranges(const Value& input, std::span<const NumberRange> ranges) {
  return fmt::format("{} in {:.5g}:{:.5g}", input.name, std::ranges::min(ranges, {}, &NumberRange::low).low,
                     std::ranges::max(ranges, {}, &NumberRange::high).high);
}

/// How many dims of the input are dynamic, apart from the batch.
int64_t dynamic_extents(const Type& type) {
  const Dims dims = type.dims.value_or(Dims{});
  return std::ranges::count_if(dims | std::views::drop(dims.size() > 1 ? 1 : 0),
                               [](const Dim& dim) { return !dim.size; });
}

bool takes_images_of_any_size(const Graph& graph, Analysis& analysis) {
  return std::ranges::any_of(required_inputs(graph), [&](const Value* input) {
    return analysis.type(*input).rank() == 4 && dynamic_extents(analysis.type(*input)) >= 2;
  });
}

/// Samples come as floats in the shape [batch, length] or [batch, 1, length].
bool takes_sound_of_any_length(const Graph& graph, Analysis& analysis) {
  const std::vector<Value*> inputs = required_inputs(graph);
  if (inputs.empty()) return false;
  const Type& type = analysis.type(*inputs.front());
  const bool has_one_row = type.rank() == 2 || (type.rank() == 3 && type.size(1) == 1);
  return is_float(type.element) && has_one_row && !type.size(-1) &&
         mentions(lower_case(inputs.front()->name), {"audio", "wav", "speech", "signal", "sample", "input_values"});
}

}  // namespace

TestInputs make_plausible_inputs(const Graph& graph, Analysis& analysis, InputOptions options,
                                 const InputStyle& style) {
  Strings parts;
  std::mt19937_64 random(style.draw);
  options.seed = style.draw;
  options.make_signal = [&](const Value& input, const Shape& shape) {
    const std::vector<NumberRange> ranges = ranges_for(input, shape, analysis, options, style);
    const bool is_own = is_networks_own(input) && !options.ranges.contains(input.name);
    if (!is_own) parts.push_back(describe_ranges(input, ranges));
    return make_signal(shape, ranges, is_own ? Texture::noise : style.texture, random);
  };
  Sizing sizing = style.sizing;
  sizing.like_text = true;
  TestInputs inputs = make_test_inputs(graph, analysis, sizing, options);
  if (!inputs.description.empty()) parts.push_back(inputs.description);
  inputs.description = fmt::format("{}", fmt::join(parts, ", "));
  return inputs;
}

std::vector<Sizing> plausible_sizings(const Graph& graph, Analysis& analysis) {
  std::vector<Sizing> sizings;
  if (takes_images_of_any_size(graph, analysis)) sizings.push_back({.extent = 224});
  if (takes_sound_of_any_length(graph, analysis)) sizings.push_back({.extent = 8000, .last_axis_only = true});
  sizings.push_back({.extent = 24});
  sizings.append_range(sizing_rounds().front());
  return sizings;
}

std::vector<Sizing> longer_sizings(const Graph& graph, Analysis& analysis, Sizing sizing) {
  int64_t most_extents = 0;
  for (const Value* input : required_inputs(graph)) {
    most_extents = std::max(most_extents, dynamic_extents(analysis.type(*input)));
  }
  std::vector<Sizing> sizings;
  // A table of positions often ends at 512.
  for (const int64_t extent : most_extents == 1 ? Ints{2048, 512} : most_extents == 2 ? Ints{256} : Ints{}) {
    if (extent > sizing.extent) sizings.emplace_back(sizing).extent = extent;
  }
  return sizings;
}

}  // namespace onnxfix
