// Windows and pads that an exporter has worked out from the size:
//
//   adaptive_avg_pool2d(x, 1) on 7x7      AveragePool<kernel_shape = [7, 7]>
//   adaptive_avg_pool2d(x, 2) on 8x8      AveragePool<kernel_shape = [4, 4], strides = [4, 4]>
//   TensorFlow's "SAME" on 224            Conv<pads = [0, 0, 1, 1], strides = [2, 2]>, which 225 would pad evenly

#include <ranges>

#include "reshape/size_planner.h"

namespace onnxfix {
namespace {

constexpr size_t first_spatial_axis = 2;

/// A convolution or a pool along one spatial axis.
struct AxisWindow {
  Size length;
  int64_t kernel;
  int64_t dilation;
  int64_t stride;
  int64_t before;
  int64_t after;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  /// What "SAME" adds in all.
  int64_t same_padding(int64_t size) const {
    return std::max<int64_t>((size - 1) / stride * stride + extent() - size, 0);
  }
  bool is_same_padded_at(int64_t size) const {
    return before == same_padding(size) / 2 && before + after == same_padding(size);
  }
};

/// Empty unless a spatial axis varies.
std::vector<AxisWindow> windows_of(const Node& node, TrackedSizes& sizes) {
  const Sizes data = sizes.shape(node.input(0)).value_or(Sizes{});
  if (data.size() <= first_spatial_axis) return {};
  const std::span spatial = std::span(data).subspan(first_spatial_axis);
  if (std::ranges::none_of(spatial, [&](const Size& size) { return sizes.follows_extent(size); })) return {};

  const Attributes& attributes = node.attributes();
  const Shape weight = node.input(1) ? sizes.at_old.type(*node.input(1)).static_shape().value_or(Shape{}) : Shape{};
  const Ints kernel =
      attributes.get<Ints>("kernel_shape", Ints(std::from_range, weight | std::views::drop(first_spatial_axis)));
  const Ints dilations = attributes.get<Ints>("dilations", Ints(spatial.size(), 1));
  const Ints strides = attributes.get<Ints>("strides", Ints(spatial.size(), 1));
  const Ints pads = attributes.get<Ints>("pads", Ints(2 * spatial.size(), 0));
  const bool fits = kernel.size() == spatial.size() && dilations.size() == spatial.size() &&
                    strides.size() == spatial.size() && pads.size() == 2 * spatial.size();
  if (!fits || std::ranges::min(strides) < 1 || std::ranges::min(kernel) < 1) return {};
  if (attributes.get<std::string>("auto_pad", "").starts_with("SAME") && !attributes.has("output_shape")) return {};

  std::vector<AxisWindow> windows;
  for (size_t i = 0; i < spatial.size(); ++i) {
    windows.push_back({spatial[i], kernel[i], dilations[i], strides[i], pads[i], pads[i + spatial.size()]});
  }
  return windows;
}

/// Takes the pads of a Pad right before the node for its own, and says whether there is one.
bool include_pad(const Node& node, std::vector<AxisWindow>& windows, TrackedSizes& sizes) {
  const Node* pad = node.input(0)->producer();
  const std::optional<Ints> pads = pad ? baked_pads(*pad, sizes) : std::nullopt;
  if (!pads) return false;
  for (const auto [index, window] : std::views::enumerate(windows)) {
    const size_t axis = first_spatial_axis + static_cast<size_t>(index);
    window.length = sizes.shape(pad->input(0))->at(axis);
    window.before += (*pads)[axis];
    window.after += (*pads)[axis + pads->size() / 2];
  }
  return true;
}

/// Whether the node's own padding would do what that Pad does.
bool can_replace_pad(const Node& node, TrackedSizes& sizes) {
  const Node& pad = *node.input(0)->producer();
  const std::optional<Tensor> filler = pad.input(2) ? sizes.at_old.constant(*pad.input(2)) : std::nullopt;
  const bool adds_zeros =
      pad.input(2) ? filler && filler->only_double() == 0 : pad.attributes().get<float>("value", 0) == 0;
  return node.is("Conv") && adds_zeros && pad.attributes().get<std::string>("mode", "constant") == "constant" &&
         sizes.shape(pad.input(0))->at(1) == sizes.shape(node.input(0))->at(1);
}

/// Pads that are uneven just as "SAME" makes them at the old size, and not at the new one.
bool plan_same_padding(Node& node, std::vector<AxisWindow> windows, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const bool follows_pad = include_pad(node, windows, sizes);
  const auto was_same = [&](const AxisWindow& window) {
    return window.is_same_padded_at(sizes.old_size(window.length));
  };
  const auto may_change = [&](const AxisWindow& window) {
    if (window.stride == 1 || window.before == window.after || !sizes.varies(window.length)) return false;
    return !sizes.is_chosen(window.length) || !window.is_same_padded_at(sizes.new_size(window.length));
  };
  if (!std::ranges::all_of(windows, was_same) || std::ranges::none_of(windows, may_change)) return false;

  const std::string observation = fmt::format("{} pads unevenly, as \"SAME\" does at the old size", node.op());
  if ((follows_pad && !can_replace_pad(node, sizes)) || node.outputs().size() > 1) {
    planner.suspect(node, observation);
    return false;
  }
  // Either is a guess, so the search doesn't spend its time on them.
  const std::vector<Reading> readings{{"mean \"SAME\"", true}, {"pad so at any size", true}};
  if (planner.ask(node, observation, readings) != 0) return false;

  Sizes result = *sizes.shape(node.input(0));
  result[1] = sizes.at_old.type(*node.output()).size(1).value_or(1);
  result.resize(first_spatial_axis);
  for (const AxisWindow& window : windows) result.push_back(ceil_div(window.length, window.stride));
  sizes.assume(*node.output(), result);
  planner.edit(node, [&node, follows_pad](SizeEmitter&) {
    if (follows_pad) node.set_input(0, node.input(0)->producer()->input(0));
    node.erase_attribute("pads");
    node.set_attribute("auto_pad", std::string("SAME_UPPER"));
  });
  return true;
}

/// How many cells an adaptive pool would have been asked for along each axis. Nothing unless the windows tile the map.
std::optional<Ints> cells_of(const std::vector<AxisWindow>& windows, TrackedSizes& sizes) {
  Ints cells;
  for (const AxisWindow& window : windows) {
    const int64_t length = sizes.old_size(window.length);
    const bool tiles = length % window.kernel == 0 && (window.stride == window.kernel || window.kernel == length);
    if (!tiles || window.before != 0 || window.after != 0 || window.dilation != 1) return std::nullopt;
    cells.push_back(length / window.kernel);
  }
  return cells;
}

/// Splits each axis into [cells, rest], and reduces the rest. That fails for a size that the cells don't divide.
void pool_into_cells(Node& node, const Sizes& split, const Ints& reduced_axes, bool is_global, SizeEmitter& emitter) {
  const bool is_average = node.is("AveragePool");
  if (node.is("LpPool")) {
    const auto power = node.attributes().get<int64_t>("p", 2);
    node.set_op("GlobalLpPool");
    node.set_attributes({{"p", power}});
    return;
  }
  if (is_global) {
    node.set_op(is_average ? "GlobalAveragePool" : "GlobalMaxPool");
    node.set_attributes({});
    return;
  }
  Emitter& emit = emitter.emit();
  Value& parts = emit("Reshape", {node.input(0), emitter.list(split)});
  const Attributes attributes{{"axes", reduced_axes}, {"keepdims", int64_t{0}}};
  emitter.rewriter.replace(node, {emit(is_average ? "ReduceMean" : "ReduceMax", {parts}, attributes)});
}

/// Halving is what pools usually do. Larger windows that leave a few cells look adaptive, and so do windows of one
/// element, and any pool over a whole axis.
bool plan_adaptive_pool(Node& node, const std::vector<AxisWindow>& windows, SizePlanner& planner) {
  const int64_t most_cells = node.is("AveragePool") ? 8 : 4;
  TrackedSizes& sizes = planner.sizes;
  const std::optional<Ints> cells = cells_of(windows, sizes);
  if (!cells || node.outputs().size() > 1) return false;
  const bool does_nothing = std::ranges::all_of(windows, [](const AxisWindow& window) { return window.kernel == 1; });

  Sizes result = *sizes.shape(node.input(0));
  Sizes split(std::from_range, std::span(result).first(first_spatial_axis));
  Ints reduced_axes;
  bool is_suspect = false;
  bool is_whole = false;
  std::optional<int64_t> indivisible;
  for (const auto [window, count, size] :
       std::views::zip(windows, *cells, result | std::views::drop(first_spatial_axis))) {
    if (window.kernel == 1 && !does_nothing) {
      split.push_back(size);
      continue;
    }
    const bool varies = sizes.varies(size);
    is_whole = is_whole || (varies && count == 1);
    is_suspect = is_suspect || (varies && window.kernel != 2 && (count <= most_cells || does_nothing));
    if (sizes.new_size(size) % count != 0) indivisible = count;
    split.append_range(Sizes{count, floor_div(size, count)});
    reduced_axes.push_back(std::ssize(split) - 1);
    size = count;
  }
  // A 2x2 pool on a map that is 2 high and much wider still just halves.
  const bool halves = std::ranges::all_of(windows, [](const AxisWindow& window) { return window.kernel == 2; });
  const bool is_global = std::ranges::count(*cells, 1) == std::ssize(*cells);
  if ((!is_whole && !is_suspect) || (halves && !is_global)) return false;

  std::vector<Reading> readings{{is_whole ? "pool the whole axis" : "pool into a fixed number of cells"},
                                {.text = "have windows of that size", .is_guess = is_whole || does_nothing}};
  const bool is_likely = is_whole || does_nothing;
  if (!is_likely) std::ranges::reverse(readings);
  const std::string observation = fmt::format("{} has windows of {} on an axis of {}", node.op(), windows.back().kernel,
                                              sizes.old_size(windows.back().length));
  if (planner.ask(node, observation, readings) != (is_likely ? 0 : 1)) return false;
  if (indivisible) {
    return planner.block_at_this_size(node,
                                      fmt::format("{} would have {} cells of unequal size", node.op(), *indivisible));
  }

  if (node.is("LpPool") && !is_global) return planner.give_up(node, "it would need windows of any size");
  planner.edit(node,
               [=, &node](SizeEmitter& emitter) { pool_into_cells(node, split, reduced_axes, is_global, emitter); });
  sizes.assume(*node.output(), result);
  return true;
}

/// With a window that is larger than its input, libonnx infers a size that no runtime gives.
bool check_windows_fit(const Node& node, const std::vector<AxisWindow>& windows, SizePlanner& planner) {
  for (const AxisWindow& window : windows) {
    const int64_t length = planner.sizes.new_size(window.length);
    const int64_t extent = window.extent();
    if (length + window.before + window.after >= extent || length >= planner.sizes.old_size(window.length)) continue;
    if (node.attributes().flag("ceil_mode")) continue;
    return planner.block(node, "{} has a window of {}, and the axis would have only {}", node.op(), extent, length);
  }
  return false;
}

}  // namespace

bool plan_pool(Node& node, SizePlanner& planner) {
  const std::vector<AxisWindow> windows = windows_of(node, planner.sizes);
  if (windows.empty()) return false;
  return plan_adaptive_pool(node, windows, planner) || plan_same_padding(node, windows, planner) ||
         check_windows_fit(node, windows, planner);
}

bool plan_convolution(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Sizes data = sizes.shape(node.input(0)).value_or(Sizes{});
  if (data.size() > 1 && sizes.varies(data[1]) && !sizes.varies(node.input(1))) {
    return planner.block(node, "'{}' was made for {} channels", node.input(1)->name, sizes.old_size(data[1]));
  }
  const std::vector<AxisWindow> windows = windows_of(node, sizes);
  return !windows.empty() && (plan_same_padding(node, windows, planner) || check_windows_fit(node, windows, planner));
}

/// A fixed `output_shape` suits one size of the input only, so it becomes the pads that it stands for at that size.
bool plan_transposed_convolution(Node& node, SizePlanner& planner) {
  TrackedSizes& sizes = planner.sizes;
  const Ints target = node.attributes().get<Ints>("output_shape", {});
  const std::vector<AxisWindow> windows = windows_of(node, sizes);
  const size_t count = windows.size();
  Ints extra = node.attributes().get<Ints>("output_padding", Ints(count, 0));
  if (windows.empty() || target.size() < count || extra.size() != count) return false;

  const bool rest_goes_last = node.attributes().get<std::string>("auto_pad", "") == "SAME_UPPER";
  Sizes result{sizes.shape(node.input(0))->front(), sizes.at_old.type(*node.output()).size(1).value_or(1)};
  Ints pads(2 * count);
  for (size_t i = 0; i < count; ++i) {
    const AxisWindow& window = windows[i];
    const int64_t wanted = target[target.size() - count + i];
    const int64_t old_length = sizes.old_size(window.length);
    const int64_t surplus = (old_length - 1) * window.stride + window.extent() + extra[i] - wanted;
    const int64_t cut = std::max<int64_t>(surplus, 0);
    pads[i] = rest_goes_last ? cut / 2 : cut - cut / 2;
    pads[i + count] = cut - pads[i];
    extra[i] += cut - surplus;
    result.push_back((window.length - old_length) * window.stride + wanted);
  }
  planner.edit(node, [&node, pads, extra](SizeEmitter&) {
    node.erase_attribute("output_shape");
    node.erase_attribute("auto_pad");
    node.set_attribute("pads", pads);
    node.set_attribute("output_padding", extra);
  });
  sizes.assume(*node.output(), result);
  return true;
}

}  // namespace onnxfix
