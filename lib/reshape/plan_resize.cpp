// A Resize to fixed sizes works at any size of its input, so only the numbers can show that they were taken from a
// shape. A decoder resizes to the size of a skip connection or of the image, and preprocessing to a size of its own.

#include <cmath>
#include <ranges>

#include "exec/layout.h"
#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

constexpr size_t sizes_operand = 3;

/// An entry of the target that may follow the input.
struct ResizedAxis {
  size_t entry;
  /// The old sizes before and after the node.
  int64_t from;
  int64_t to;
  /// What the entry is if it does follow.
  Size follows;
  /// Whether an earlier tensor has that size, and all that have the old size agree on the new one.
  bool is_seen;
  bool data_is_input;
};

/// Nothing if the data's axis is fixed and no tensor suggests that the entry varies.
std::optional<ResizedAxis> resized_axis(size_t entry, int64_t target, const Sizes& data, size_t axis,
                                        SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Size& own = data[axis];
  std::vector<SizeSource> sources = planner.sources_with_old_size(target);
  std::erase_if(sources, [&](const SizeSource& source) {
    if (sizes.varies(own)) return sizes.origins(source.size) != sizes.origins(own);
    return source.axis != axis || source.rank != data.size() || target == 1;
  });
  if (sources.empty() && !sizes.varies(own)) return std::nullopt;

  const int64_t from = sizes.old_size(own);
  const bool is_one_off = from > 2 && std::abs(target - from) == 1;
  const Size computed = is_one_off ? own + (target - from) : floor_div(own * target, from);
  const Size follows = sources.empty() ? computed : from == target && sizes.varies(own) ? own : sources.front().size;
  const auto agrees = [&](const SizeSource& source) { return sizes.new_size(source.size) == sizes.new_size(follows); };
  const bool is_seen = !sources.empty() && (sizes.is_freed_dim(follows) || std::ranges::all_of(sources, agrees));
  return ResizedAxis{entry, from, target, follows, is_seen, sizes.is_freed_dim(own)};
}

bool has_whole_ratio(const ResizedAxis& axis) { return axis.to % axis.from == 0 || axis.from % axis.to == 0; }

/// As 1.5 times the size is, or one more than it.
bool may_be_computed(const ResizedAxis& axis) {
  return has_whole_ratio(axis) || 2 * axis.to % axis.from == 0 || std::abs(axis.to - axis.from) == 1;
}

bool is_meant_to_follow(const Node& node, const std::vector<ResizedAxis>& axes, SizePlanner& planner) {
  const auto all = [&](auto is_so) { return std::ranges::all_of(axes, is_so); };
  const bool enlarges = std::ranges::any_of(axes, [](const ResizedAxis& axis) { return axis.to > axis.from; });
  if (enlarges && all([&](const ResizedAxis& axis) { return planner.sizes.is_freed_dim(axis.follows); })) return true;
  const bool resizes_input = all(&ResizedAxis::data_is_input);
  if (resizes_input && std::ranges::none_of(axes, may_be_computed)) return false;

  const bool is_seen = all(&ResizedAxis::is_seen);
  std::vector<Reading> readings{{.text = is_seen ? "follow the size of another tensor" : "follow the size of its data",
                                 .is_guess = !is_seen && !all(has_whole_ratio)},
                                {.text = "resize any input to that size", .is_guess = !resizes_input}};
  if (resizes_input) std::ranges::reverse(readings);
  const std::string observation = fmt::format("Resize takes an axis from {} to {}", axes.back().from, axes.back().to);
  return planner.ask(node, observation, readings) == (resizes_input ? 1 : 0);
}

/// Before opset 11 an exporter turns a size into a scale. Nobody writes down one like 33/9.
void question_scales(const Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Sizes data = sizes.shape(node.input(0)).value_or(Sizes{});
  const auto is_extent = [&](const Size& size) { return sizes.follows_extent(size); };
  if (std::ranges::none_of(data, is_extent)) return;

  const Value* operand = node.input(node.is("Resize") && node.opset() >= 11 ? 2 : 1);
  std::vector<double> scales(std::from_range, node.attributes().get<std::vector<float>>("scales", {}));
  if (operand && sizes.symbolic.constant(*operand)) scales = sizes.symbolic.constant(*operand)->load().doubles();
  const auto is_whole = [](double number) { return std::abs(number - std::round(number)) < 1e-3; };
  for (const double scale : scales) {
    if (is_whole(8 * scale) || is_whole(10 * scale) || is_whole(1 / scale)) continue;
    planner.suspect(node, fmt::format("{} has the scale {:g}", node.op(), scale));
  }
}

}  // namespace

bool plan_resize(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  if (!node.input(sizes_operand)) question_scales(node, planner);
  const std::optional<Sizes> data = sizes.shape(node.input(0));
  const auto baked = sizes.baked_entries(node.input(sizes_operand));
  if (!data || baked.empty() || sizes.old_size(product_of_sizes(*data)) == 0) return false;
  const Ints all_axes(std::from_range, std::views::iota(int64_t{0}, std::ssize(*data)));
  const std::vector<size_t> axes = normalize_axes(node.attributes().get<Ints>("axes", all_axes), std::ssize(*data));

  std::map<size_t, Size> changes;
  std::vector<ResizedAxis> open;
  for (size_t i = 0; i < std::min(axes.size(), baked.size()); ++i) {
    const Size& own = (*data)[axes[i]];
    if (baked[i] < 1) continue;
    if (sizes.varies(own) && (sizes.follows_batch(own) || axes[i] == 0) && sizes.old_size(own) == baked[i]) {
      changes[i] = own;
    } else if (const auto axis = resized_axis(i, *baked[i], *data, axes[i], planner)) {
      open.push_back(*axis);
    }
  }
  if (!open.empty() && is_meant_to_follow(node, open, planner)) {
    for (const ResizedAxis& axis : open) changes[axis.entry] = axis.follows;
  }
  if (changes.empty()) return false;

  Sizes result = *data;
  const PartialSizes target = sizes.symbolic.elements(*node.input(sizes_operand));
  for (size_t i = 0; i < axes.size(); ++i) {
    const std::optional<Size> size = changes.contains(i) ? changes.at(i) : target.at(i);
    const bool keeps_ratio = node.attributes().get<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch";
    if (!size || !sizes.has_numbers(*size) || keeps_ratio)
      return planner.give_up(node, "its target is not known in full");
    result[axes[i]] = *size;
  }
  planner.edit_list(node, sizes_operand, changes);
  sizes.assume(*node.output(), result);
  return true;
}

}  // namespace onnxfix
