#include "legalize/difference_forms.h"

#include <cmath>
#include <ranges>

#include "legalize/idioms.h"
#include "legalize/pool_window.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Whether the integers are certain to fit into int32: small constants, sizes, and whatever only picks among those.
bool fits_int32(const Value& value, Analysis& analysis, int depth = 0) {
  constexpr int max_depth = 6;
  if (holds_all(int32, analysis.element(value))) return true;
  if (const auto numbers = analysis.ints(&value)) {
    return std::ranges::all_of(*numbers, [](int64_t number) { return std::in_range<int32_t>(number); });
  }
  const Node* source = value.producer();
  if (!source || depth == max_depth) return false;
  if (source->is_any_of({"Shape", "Size"})) return true;
  if (!source->is("Cast") && !traits_of(*source).only_selects()) return false;
  const Value* first = source->input(0);
  const auto fits = [&](const Value* input) {
    return !input || (!is_float(analysis.element(*input)) && fits_int32(*input, analysis, depth + 1));
  };
  return first && std::ranges::all_of(source->inputs(), fits);
}

bool has_large_operand(const NodeFacts& facts) {
  return std::ranges::any_of(facts.node.inputs(),
                             [&](const Value* input) { return input && !fits_int32(*input, facts.analysis); });
}

bool has_same_padding(const NodeFacts& facts) {
  return facts.attributes.get<std::string>("auto_pad", "").starts_with("SAME");
}

/// One spatial axis of a pool or a convolution.
struct KernelAxis {
  int64_t kernel, stride, dilation;

  int64_t reach() const { return (kernel - 1) * dilation + 1; }
};

std::vector<KernelAxis> kernel_axes(const NodeFacts& facts) {
  Attributes attributes = facts.attributes;
  if (!attributes.has("kernel_shape")) {
    const size_t weights = facts.node.is("QLinearConv") ? 3 : 1;
    Ints kernel;
    for (int64_t axis = 2; axis < facts.rank(weights); ++axis) kernel.push_back(facts.size(weights, axis));
    attributes.set({"kernel_shape", kernel});
  }
  const PoolWindow window(facts.type(0), attributes);
  std::vector<KernelAxis> axes;
  for (const auto [kernel, stride, dilation] : std::views::zip(window.kernel, window.strides, window.dilations)) {
    axes.emplace_back(kernel, stride, dilation);
  }
  return axes;
}

/// The shape of the first input with its channels in second place.
Type channels_first(const NodeFacts& facts) {
  Type type = facts.type(0);
  if (facts.attributes.flag("channels_last") && type.rank() > 2) {
    std::ranges::rotate(type.dims->begin() + 1, type.dims->end() - 1, type.dims->end());
  }
  return type;
}

bool has_coordinates(const NodeFacts& facts, std::string_view mode) {
  return facts.attributes.get<std::string>("coordinate_transformation_mode", "") == mode;
}

bool resizes_by_sizes(const NodeFacts& facts) { return facts.node.input(3) && facts.type(3).size(0) != 0; }

/// An axis of a Resize or an Upsample, and its factor.
struct ScaledAxis {
  int64_t axis;
  float scale;
};

std::vector<ScaledAxis> scaled_axes(const NodeFacts& facts) {
  const bool by_sizes = resizes_by_sizes(facts);
  Floats numbers = facts.attributes.get<Floats>("scales", {});
  if (numbers.empty()) numbers.assign_range(facts.content(by_sizes ? 3 : facts.node.input(2) ? 2 : 1).doubles());
  std::vector<ScaledAxis> axes;
  for (const auto [axis, number] :
       std::views::zip(facts.attributes.get<Ints>("axes", counting(0, std::ssize(numbers))), numbers)) {
    axes.emplace_back(axis, by_sizes ? number / static_cast<float>(facts.size(0, axis)) : number);
  }
  const auto policy = facts.attributes.get<std::string>("keep_aspect_ratio_policy", "stretch");
  if (!by_sizes || policy == "stretch" || axes.empty()) return axes;
  const auto [least, most] = std::ranges::minmax(axes, {}, &ScaledAxis::scale);
  for (ScaledAxis& axis : axes) axis.scale = policy == "not_larger" ? least.scale : most.scale;
  return axes;
}

/// The length of the axis in the output, before it is rounded.
float exact_length(const NodeFacts& facts, const ScaledAxis& scaled) {
  return scaled.scale * static_cast<float>(facts.size(0, scaled.axis));
}

float resized_length(const NodeFacts& facts, const ScaledAxis& scaled) {
  return resizes_by_sizes(facts) ? std::round(exact_length(facts, scaled)) : std::floor(exact_length(facts, scaled));
}

bool keeps_length(const NodeFacts& facts, const ScaledAxis& scaled) {
  return scaled.scale == 1 || resized_length(facts, scaled) == static_cast<float>(facts.size(0, scaled.axis));
}

bool has_two_classes(const NodeFacts& facts) {
  return facts.attributes.get<Strings>("classlabels_strings", {}).size() == 2 ||
         facts.attributes.get<Ints>("classlabels_int64s", {}).size() == 2;
}

}  // namespace

NodeFacts::NodeFacts(const Node& node, Analysis& analysis)
    : node(node),
      attributes(node.attributes()),
      analysis(analysis),
      opset(node.opset().value_or(0)),
      element(type(0).element) {}

Type NodeFacts::type(size_t input) const { return node.input(input) ? analysis.type(*node.input(input)) : Type{}; }

int64_t NodeFacts::rank(size_t input) const {
  if (const auto known = type(input).rank()) return *known;
  throw Unsupported("the rank of its input {} is not known", input);
}

int64_t NodeFacts::size(size_t input, int64_t axis) const {
  if (const auto known = type(input).size(axis)) return *known;
  throw Unsupported("the size of its input {} on axis {} is not known", input, axis);
}

Tensor NodeFacts::content(size_t input) const {
  require(node.input(input), "its input {} is missing", input);
  if (const auto known = analysis.constant(*node.input(input))) return *known;
  throw Unsupported("its input {} is not a constant", input);
}

bool takes_scalar(const NodeFacts& facts) { return facts.type(0).rank() == 0; }
bool takes_float16(const NodeFacts& facts) { return facts.element == float16; }
bool takes_integers(const NodeFacts& facts) { return is_integer(facts.element); }
bool takes_large_int64(const NodeFacts& facts) { return facts.element == int64 && has_large_operand(facts); }
bool takes_complex_signal(const NodeFacts& facts) { return facts.type(0).size(2) == 2; }
bool takes_no_integers(const NodeFacts& facts) { return takes_nothing(facts) && !is_float(facts.element); }

bool takes_large_fmod(const NodeFacts& facts) {
  const bool is_wide = facts.element == int64 || facts.element == uint64;
  return is_wide && facts.attributes.flag("fmod") && has_large_operand(facts);
}

bool takes_nothing(const NodeFacts& facts) {
  return std::ranges::contains(facts.type(0).dims.value_or(Dims{}), std::optional<int64_t>(0), &Dim::size);
}

bool reduces_empty_input_oddly(const NodeFacts& facts) {
  if (!takes_nothing(facts)) return false;
  Ints axes = facts.node.input(1) ? facts.content(1).ints() : facts.attributes.get<Ints>("axes", {});
  axes.push_back(facts.attributes.get<int64_t>("axis", 0));
  return std::ranges::min(axes) < 0 || facts.attributes.flag("noop_with_empty_axes");
}

bool caps_masked_scores(const NodeFacts& facts) {
  if (facts.attributes.get<float>("softcap", 0) <= 0) return false;
  return facts.node.input(3) || facts.node.input(6) || (facts.attributes.flag("is_causal") && facts.size(0, -2) > 1);
}

/// One query sees the past and the first new key by the standard, so with one new key both agree.
bool masks_single_query(const NodeFacts& facts) {
  if (!facts.attributes.flag("is_causal")) return false;
  const auto length = [&](size_t input) {
    require(facts.rank(input) >= 2, "its input {} has no sequence", input);
    return facts.type(input).dims->end()[-2];
  };
  const Dim queries = length(0), keys = length(1);
  const bool are_equal = queries == keys && !queries.is_unknown();
  return queries.size.value_or(1) == 1 && keys.size != 1 && !are_equal;
}

bool averages_beyond_pads(const NodeFacts& facts) {
  if (!facts.attributes.flag("ceil_mode") || !facts.attributes.flag("count_include_pad")) return false;
  const PoolWindow window(channels_first(facts), facts.attributes);
  // onnxruntime doesn't load a pool with a pad as large as its kernel.
  for (size_t i = 0; i < window.pads.size(); ++i) {
    if (window.pads[i] >= window.kernel[i % window.kernel.size()]) return false;
  }
  return window.pads_for_floor != window.pads;
}

bool pads_same_with_dilations(const NodeFacts& facts) {
  const auto is_dilated = [](const KernelAxis& axis) { return axis.reach() != axis.kernel; };
  return has_same_padding(facts) && std::ranges::any_of(kernel_axes(facts), is_dilated);
}

/// The windows leave cells over at the end. onnxruntime moves half of those to the front.
bool pads_same_negatively(const NodeFacts& facts) {
  if (!has_same_padding(facts) || pads_same_with_dilations(facts)) return false;
  const bool is_lower = facts.attributes.get<std::string>("auto_pad") == "SAME_LOWER";
  for (const auto [index, axis] : std::views::enumerate(kernel_axes(facts))) {
    // An unknown length may be the worst one, a multiple of the stride.
    const int64_t length = channels_first(facts).size(index + 2).value_or(axis.stride);
    const int64_t left_over = (length - 1) % axis.stride + 1 - axis.kernel;
    if (left_over >= (is_lower ? 3 : 2)) return true;
  }
  return false;
}

bool spreads_past_kernel(const NodeFacts& facts) {
  if (!has_same_padding(facts)) return false;
  const std::vector<KernelAxis> axes = kernel_axes(facts);
  const Ints extra = facts.attributes.get<Ints>("output_padding", Ints(axes.size()));
  for (const auto [axis, padding] : std::views::zip(axes, extra)) {
    if (padding < axis.stride - axis.reach()) return true;
  }
  return false;
}

bool locates_uint8_maxima(const NodeFacts& facts) { return facts.element == uint8 && facts.node.output(1); }
bool folds_other_than_images(const NodeFacts& facts) { return facts.size(1, 0) != 2; }

bool aligns_fractional_corners(const NodeFacts& facts) {
  if (!has_coordinates(facts, "align_corners") || resizes_by_sizes(facts)) return false;
  return std::ranges::any_of(scaled_axes(facts), [&](const ScaledAxis& scaled) {
    return scaled.scale != std::floor(scaled.scale) && exact_length(facts, scaled) != resized_length(facts, scaled);
  });
}

/// Where a position is all but on the border between two cells, the rounding of floats decides.
bool lands_between_cells(const NodeFacts& facts) {
  const bool is_nearest = facts.attributes.get<std::string>("mode", "nearest") == "nearest";
  if (!is_nearest || !has_coordinates(facts, "half_pixel_symmetric")) return false;
  const double border = facts.attributes.get<std::string>("nearest_mode", "round").starts_with("round") ? 0.5 : 0;
  for (const ScaledAxis& scaled : scaled_axes(facts)) {
    // Dividing by a power of two is exact, and a whole length needs no offset.
    const bool is_power_of_two = std::exp2(std::round(std::log2(scaled.scale))) == scaled.scale;
    if (is_power_of_two && (scaled.scale >= 1 || exact_length(facts, scaled) == resized_length(facts, scaled)))
      continue;
    const double input = static_cast<double>(facts.size(0, scaled.axis)), output = resized_length(facts, scaled);
    require(output >= 0 && output < slice_end, "its output is too large");
    for (const int64_t cell : counting(0, static_cast<int64_t>(output))) {
      const double position = (input - 1) / 2 + (static_cast<double>(cell) - (output - 1) / 2) / scaled.scale;
      if (std::abs(std::remainder(position - border, 1)) < 1e-6 * input) return true;
    }
  }
  return false;
}

bool resizes_to_same_shape(const NodeFacts& facts) {
  const bool stretches = facts.attributes.get<std::string>("keep_aspect_ratio_policy", "stretch") == "stretch";
  // With sizes, an axis that keeps its length has the scale 1.
  if (has_coordinates(facts, "tf_crop_and_resize") || (stretches && resizes_by_sizes(facts))) return false;
  const std::vector<ScaledAxis> axes = scaled_axes(facts);
  // From 1.5 on, only a length of 1 stays, and there sampling is copying.
  const auto can_tell = [&](const ScaledAxis& scaled) {
    return scaled.scale != 1 && scaled.scale < 1.5F && facts.type(0).size(scaled.axis) != 1;
  };
  const auto always_changes = [&](const ScaledAxis& scaled) {
    return scaled.scale >= 2 || (scaled.scale < 1 && !resizes_by_sizes(facts));
  };
  const auto is_copied = [&](const ScaledAxis& scaled) { return can_tell(scaled) && keeps_length(facts, scaled); };
  if (facts.attributes.flag("antialias")) {
    return std::ranges::any_of(axes,
                               [&](const ScaledAxis& scaled) { return !always_changes(scaled) && is_copied(scaled); });
  }
  if (std::ranges::none_of(axes, can_tell) || std::ranges::any_of(axes, always_changes)) return false;
  return std::ranges::all_of(axes, [&](const ScaledAxis& scaled) { return keeps_length(facts, scaled); });
}

bool crops_to_same_length(const NodeFacts& facts) {
  if (!has_coordinates(facts, "tf_crop_and_resize")) return false;
  const std::vector<double> roi = facts.content(1).doubles();
  const std::vector<ScaledAxis> axes = scaled_axes(facts);
  require(roi.size() == 2 * axes.size(), "its roi doesn't fit its axes");
  for (size_t i = 0; i < axes.size(); ++i) {
    const bool takes_all = roi[i] == 0 && roi[axes.size() + i] == 1;
    if (!takes_all && keeps_length(facts, axes[i])) return true;
  }
  return false;
}

bool gathers_slices_of_strings(const NodeFacts& facts) {
  const auto axis = facts.attributes.get<int64_t>("axis", 0);
  if (facts.element != string || axis == -1) return false;
  const auto is_long = [&](int64_t later) { return facts.size(0, later) != 1; };
  return std::ranges::any_of(counting(checked_axis(axis, facts.rank(0)) + 1, facts.rank(0)), is_long);
}

bool wraps_twice(const NodeFacts& facts) {
  if (facts.attributes.get<std::string>("mode", "") != "wrap") return false;
  const Ints axes = facts.node.input(3) ? facts.content(3).ints() : counting(0, facts.rank(0));
  const Ints pads = facts.content(1).ints();
  require(pads.size() == 2 * axes.size(), "its pads don't fit its axes");
  for (size_t i = 0; i < pads.size(); ++i) {
    if (pads[i] > 0 && pads[i] > facts.size(0, axes[i % axes.size()])) return true;
  }
  return false;
}

bool reverses_nothing(const NodeFacts& facts) { return std::ranges::contains(facts.content(1).ints(), 0); }

bool drops_axis_of_long_parts(const NodeFacts& facts) {
  return !facts.attributes.flag("keepdims", true) && facts.type(1).rank() == 0 && facts.content(1).only_int() > 1;
}

bool has_swapped_transform(const NodeFacts& facts) {
  const auto transform = facts.attributes.get<int64_t>("post_transform", 0);
  return transform == 1 || transform == 2;
}

bool scores_one_probability(const NodeFacts& facts) {
  const auto is_below_zero = [](float weight) { return weight < 0; };
  return has_two_classes(facts) && facts.attributes.get<std::string>("post_transform", "NONE") == "NONE" &&
         std::ranges::none_of(facts.attributes.get<Floats>("class_weights", {}), is_below_zero);
}

bool scores_both_classes(const NodeFacts& facts) {
  return has_two_classes(facts) && (std::ranges::contains(facts.attributes.get<Ints>("class_ids", {}), 1) ||
                                    facts.attributes.get<Floats>("base_values", {}).size() == 2);
}

}  // namespace onnxfix
