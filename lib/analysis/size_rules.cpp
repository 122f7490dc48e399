// The dims of a node's results, for the ops where libonnx needs numbers. Dims that it hands on by name need no rule.

#include "analysis/size_rules.h"

#include <cmath>
#include <limits>
#include <ranges>

#include "analysis/folding.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

Size element_count_of(std::span<const Size> dims) { return std::ranges::fold_left(dims, Size(1), std::multiplies{}); }

/// What an entry of a Reshape's target comes to. Nothing for -1, and for a size that may be 0 or -1 at run time.
std::optional<Size> reshaped_dim(const NodeSizes& s, const std::optional<Size>& entry, size_t axis) {
  if (entry == 0 && !s.attributes.flag("allowzero")) return s.table.size_for(s.inputs[0]->type.dims.value().at(axis));
  return entry && s.table.is_axis_size(*entry) ? entry : std::nullopt;
}

/// An entry that is 0 at run time copies the input's dim instead. This says whether that may be another number.
bool may_copy_other_size(const NodeSizes& s, const Size& entry, size_t axis) {
  if (s.table.is_positive(entry) || entry.number() || s.attributes.flag("allowzero")) return false;
  // Beyond the input's last axis, a 0 is an error.
  if (std::cmp_greater_equal(axis, s.rank(0))) return false;
  const Size copied = s.dim(0, axis);
  if (copied == 0) return false;
  const Size multiple = floor_div(entry, copied);
  return floor_div(copied, entry) * entry != copied && !(multiple.number() > 0 && multiple * copied == entry);
}

/// After such a copy the target no longer fits the empty input and the node fails, unless another entry is -1 or comes
/// to 0 as well. Two unrelated dims of the model's inputs aren't expected to be 0 at once.
bool may_survive_copy(const NodeSizes& s, const PartialSizes& target, size_t axis) {
  const std::set<std::string> own = target[axis]->variables();
  // The variables that SymbolicSizes makes up have this mark, and may depend on any dim.
  const auto is_made_up = [](const std::string& name) { return name.contains('#'); };
  const auto is_related = [&](const std::string& name) {
    return own.contains(name) || is_made_up(name) || std::ranges::any_of(own, is_made_up);
  };
  for (size_t other = 0; other < target.size(); ++other) {
    if (other == axis) continue;
    const std::optional<Size>& entry = target[other];
    if (!entry || entry == 0 || !s.table.is_at_least_zero(*entry)) return true;
    if (!s.table.is_positive(*entry) && std::ranges::any_of(entry->variables(), is_related)) return true;
  }
  return false;
}

void size_reshape(const NodeSizes& s) {
  // libonnx takes every name in the target for a size, although it may stand for 0 or -1.
  for (int64_t axis = 0; axis < s.outputs[0].type.rank(); ++axis) s.set_dim(axis, std::nullopt);
  const PartialSizes target = s.partial_elements(1);
  s.set_rank(target.size());
  PartialSizes dims;
  for (const auto [axis, entry] : std::views::enumerate(target)) {
    const bool copies_nothing = entry == 0 && axis >= s.inputs[0]->type.rank();
    const bool is_unsure = copies_nothing || (s.table.allows_empty && entry && may_copy_other_size(s, *entry, axis) &&
                                              may_survive_copy(s, target, axis));
    s.set_dim(axis, dims.emplace_back(is_unsure ? std::nullopt : reshaped_dim(s, entry, axis)));
  }

  // One open dim follows from the number of elements. Dims that both sides have cancel first.
  if (std::ranges::count(dims, std::optional<Size>()) != 1) return;
  std::vector<Size> available = s.shape(0);
  Size taken = 1;
  for (const std::optional<Size>& dim : dims) {
    if (!dim) continue;
    if (const auto same = std::ranges::find(available, *dim); same != available.end()) {
      available.erase(same);
    } else {
      taken = taken * *dim;
    }
  }
  const auto open = static_cast<size_t>(std::ranges::find(dims, std::optional<Size>()) - dims.begin());
  // Beside an empty axis a -1 is an error, but any other entry may be anything.
  const auto may_be_empty = [&](const std::optional<Size>& dim) { return dim && !s.table.is_positive(*dim); };
  if (s.table.allows_empty && target[open] != -1 && std::ranges::any_of(dims, may_be_empty)) return;
  s.set_dim(open, floor_div(element_count_of(available), taken));
}

void size_flatten(const NodeSizes& s) {
  const std::vector<Size> dims = s.shape(0);
  const auto written = s.attributes.get<int64_t>("axis", 1);
  const size_t axis = written == s.rank(0) ? dims.size() : s.axis(written);
  s.set_dim(0, element_count_of(std::span(dims).first(axis)));
  s.set_dim(1, element_count_of(std::span(dims).subspan(axis)));
}

void size_concat(const NodeSizes& s) {
  const size_t axis = s.axis(s.attributes.get<int64_t>("axis", 1));
  Size total;
  for (size_t i = 0; i < s.inputs.size(); ++i) total = total + s.dim(i, axis);
  s.set_dim(axis, total);
}

void size_split(const NodeSizes& s) {
  const size_t axis = s.axis(s.attributes.get<int64_t>("axis", 0));
  const auto count = std::ssize(s.outputs);
  PartialSizes parts;
  if (s.has(1)) {
    parts = s.partial_elements(1);
  } else if (s.attributes.has("split")) {
    parts.assign_range(s.attributes.get<Ints>("split"));
  } else {
    // From opset 18 on, the last part may be shorter.
    const Size whole = s.dim(0, axis);
    const bool is_even = !s.attributes.has("num_outputs");
    const Size part = is_even ? floor_div(whole, count) : ceil_div(whole, count);
    parts.assign(s.outputs.size(), part);
    if (!is_even) parts.back() = whole - part * (count - 1);
  }
  for (const auto [output, part] : std::views::enumerate(parts)) {
    s.keep_dims_but({static_cast<int64_t>(axis)}, output);
    s.set_dim(axis, part, output);
  }
}

/// Where a start or an end of a Slice that goes forward lies on an axis.
std::optional<Size> slice_position(const NodeSizes& s, const Dim& bound, const Size& length) {
  if (bound.size >= std::numeric_limits<int32_t>::max()) return length;
  if (bound.size && *bound.size <= -std::numeric_limits<int32_t>::max()) return 0;
  const std::optional<Size> position = s.table.size_for(bound);
  if (position && s.table.is_at_least_zero(*position)) return smaller_of(*position, length);
  if (position && s.table.is_positive(-*position)) return larger_of(length + *position, 0);
  return std::nullopt;
}

Dims slice_bounds(const NodeSizes& s, size_t input, std::string_view attribute) {
  return s.has(input) ? known_elements(*s.inputs[input]) : Dims(std::from_range, s.attributes.get<Ints>(attribute));
}

void size_slice(const NodeSizes& s) {
  const Dims starts = slice_bounds(s, 1, "starts");
  const Dims ends = slice_bounds(s, 2, "ends");
  const Ints first_axes(std::from_range, std::views::iota(int64_t{0}, std::ssize(starts)));
  const Ints axes = s.has(3) || s.attributes.has("axes") ? s.numbers(3, "axes") : first_axes;
  const Ints steps = s.has(4) ? s.constant(4).ints() : Ints(starts.size(), 1);
  if (starts.empty() || starts.size() != axes.size()) return;

  s.keep_dims_but(axes);
  for (const auto [start, end, axis, step] : std::views::zip(starts, ends, axes, steps)) {
    if (step < 1) continue;
    const Size length = s.dim(0, s.axis(axis));
    const std::optional<Size> first = slice_position(s, start, length);
    const std::optional<Size> last = slice_position(s, end, length);
    if (!first || !last) continue;
    const Size span = first->is_at_most(*last) ? *last - *first : s.table.length(*last - *first);
    s.set_dim(s.axis(axis), ceil_div(span, step));
  }
}

void size_pad(const NodeSizes& s) {
  const PartialSizes pads = s.has(1) ? s.partial_elements(1) : PartialSizes(std::from_range, s.numbers(1, "pads"));
  const Ints axes = s.has(3) ? s.constant(3).ints() : Ints(std::from_range, std::views::iota(int64_t{0}, s.rank(0)));
  require(pads.size() == 2 * axes.size(), "the pads don't fit the axes");
  s.keep_dims_but(axes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto& [before, after] = std::tie(pads[i], pads[i + axes.size()]);
    if (before && after) s.set_dim(s.axis(axes[i]), s.dim(0, s.axis(axes[i])) + *before + *after);
  }
}

void size_tile(const NodeSizes& s) {
  if (s.has(2)) return;  // The first version has another meaning.
  for (const auto [axis, repeats] : std::views::enumerate(s.partial_elements(1))) {
    if (repeats) s.set_dim(axis, s.dim(0, axis) * *repeats);
  }
}

void size_range(const NodeSizes& s) {
  const Size step = s.elements(2).front();
  const Size span = s.elements(1).front() - s.elements(0).front();
  if (s.table.is_positive(step)) s.set_dim(0, ceil_div(s.table.length(span), step));
  if (s.table.is_positive(-step)) s.set_dim(0, ceil_div(s.table.length(-span), -step));
}

void size_top_k(const NodeSizes& s) {
  const size_t axis = s.axis(s.attributes.get<int64_t>("axis", -1));
  const Size k = s.has(1) ? s.elements(1).front() : s.attributes.get<int64_t>("k");
  for (const size_t output : {0, 1}) {
    s.keep_dims_but({static_cast<int64_t>(axis)}, output);
    s.set_dim(axis, k, output);
  }
}

/// Along an axis, the operands have one size or 1, so the result has the largest.
void size_broadcast(const NodeSizes& s, const std::vector<std::vector<Size>>& shapes) {
  const auto rank = static_cast<size_t>(s.outputs[0].type.rank().value_or(0));
  for (size_t from_end = 1; from_end <= rank; ++from_end) {
    Size largest = 1;
    for (const std::vector<Size>& shape : shapes) {
      if (from_end > shape.size() || shape[shape.size() - from_end] == 1) continue;
      const Size& size = shape[shape.size() - from_end];
      largest = largest == 1 ? size : larger_of(largest, size);
    }
    s.set_dim(rank - from_end, largest);
  }
}

void size_elementwise(const NodeSizes& s) {
  if (s.attributes.has("broadcast")) return;  // Before opset 7, the first operand had the result's shape.
  std::vector<std::vector<Size>> shapes;
  for (size_t i = 0; i < s.inputs.size(); ++i) shapes.push_back(s.shape(i));
  size_broadcast(s, shapes);
}

void size_expand(const NodeSizes& s) {
  s.set_rank(std::max(s.shape(0).size(), s.elements(1).size()));
  size_broadcast(s, {s.shape(0), s.elements(1)});
}

/// The attributes of a convolution or a pool along one spatial axis.
struct WindowSizes {
  WindowSizes(const NodeSizes& s, size_t axis) {
    const auto axes = static_cast<size_t>(s.rank(0) - 2);
    const auto entry = [&](const char* name, size_t index, int64_t fallback) {
      const Ints list = s.attributes.get<Ints>(name, Ints(2 * axes, fallback));
      require(index < list.size(), "'{}' is too short", name);
      return list[index];
    };
    const size_t weights = s.node.is("QLinearConv") ? 3 : 1;
    const Size kernel = s.attributes.has("kernel_shape") ? entry("kernel_shape", axis, 1) : s.dim(weights, axis + 2);
    const auto auto_pad = s.attributes.get<std::string>("auto_pad", "NOTSET");
    extent = (kernel - 1) * entry("dilations", axis, 1) + 1;
    stride = entry("strides", axis, 1);
    before = auto_pad == "VALID" ? 0 : entry("pads", axis, 0);
    after = auto_pad == "VALID" ? 0 : entry("pads", axis + axes, 0);
    output_padding = entry("output_padding", axis, 0);
    is_same_padded = auto_pad.starts_with("SAME");
  }

  Size extent, stride, before, after, output_padding;
  bool is_same_padded;
};

Size window_positions(const NodeSizes& s, const WindowSizes& window, const Size& length) {
  if (window.is_same_padded) return ceil_div(length, window.stride);
  const Size slack = length + window.before + window.after - window.extent;
  if (!s.attributes.flag("ceil_mode")) return floor_div(slack, window.stride) + 1;
  // Rounding up may add a window that starts in the padding, and that one is dropped.
  Size rounded_up = ceil_div(slack, window.stride) + 1;
  if ((window.after + window.stride).is_at_most(window.extent)) return rounded_up;
  require(window.after.is_at_most(window.extent), "several windows may lie in the padding");
  return smaller_of(rounded_up, ceil_div(length + window.before, window.stride));
}

void size_window(const NodeSizes& s) {
  for (size_t axis = 2; std::cmp_less(axis, s.rank(0)); ++axis) {
    const Size positions = window_positions(s, {s, axis - 2}, s.dim(0, axis));
    for (size_t output = 0; output < s.outputs.size(); ++output) s.set_dim(axis, positions, output);
  }
}

void size_conv_transpose(const NodeSizes& s) {
  if (s.attributes.has("output_shape")) return;
  for (size_t axis = 2; std::cmp_less(axis, s.rank(0)); ++axis) {
    const WindowSizes window(s, axis - 2);
    const Size length = s.dim(0, axis);
    const Size padded = (length - 1) * window.stride + window.extent + window.output_padding;
    s.set_dim(axis, window.is_same_padded ? length * window.stride : padded - window.before - window.after);
  }
}

void size_resize(const NodeSizes& s) {
  const bool crops = s.attributes.get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  const bool keeps_ratio = s.attributes.get<std::string>("keep_aspect_ratio_policy", "stretch") != "stretch";
  if (crops || keeps_ratio || s.attributes.has("axes")) return;
  s.set_rank(static_cast<size_t>(s.rank(0)));
  if (s.has(3)) {
    for (const auto [axis, size] : std::views::enumerate(s.partial_elements(3))) s.set_dim(axis, size);
    return;
  }
  // Other scales depend on how floats round. These are whole numbers of 64ths.
  constexpr int64_t denominator = 64;
  for (const auto [axis, scale] : std::views::enumerate(s.constant(s.inputs.size() == 2 ? 1 : 2).doubles())) {
    const double numerator = scale * denominator;
    if (!(numerator > 0 && numerator < 1e6 && std::trunc(numerator) == numerator)) continue;
    s.set_dim(axis, floor_div(s.dim(0, axis) * static_cast<int64_t>(numerator), denominator));
  }
}

void size_blocks(const NodeSizes& s) {
  const Size block = s.attributes.get<int64_t>("blocksize");
  const bool to_space = s.node.is("DepthToSpace");
  s.set_dim(1, to_space ? floor_div(s.dim(0, 1), block * block) : s.dim(0, 1) * block * block);
  for (const size_t axis : {2, 3})
    s.set_dim(axis, to_space ? s.dim(0, axis) * block : floor_div(s.dim(0, axis), block));
}

using SizeRule = void (*)(const NodeSizes&);

SizeRule find_size_rule(const Node& node) {
  static const std::map<std::string, SizeRule> rules{
      {"AveragePool", size_window},
      {"Concat", size_concat},
      {"Conv", size_window},
      {"ConvInteger", size_window},
      {"ConvTranspose", size_conv_transpose},
      {"DepthToSpace", size_blocks},
      {"Expand", size_expand},
      {"Flatten", size_flatten},
      {"LpPool", size_window},
      {"MaxPool", size_window},
      {"Pad", size_pad},
      {"QLinearConv", size_window},
      {"Range", size_range},
      {"Reshape", size_reshape},
      {"Resize", size_resize},
      {"Slice", size_slice},
      {"SpaceToDepth", size_blocks},
      {"Split", size_split},
      {"Tile", size_tile},
      {"TopK", size_top_k},
      {"Upsample", size_resize},
      {"com.microsoft.FusedConv", size_window},
  };
  if (const auto found = rules.find(format_as(node.op())); found != rules.end()) return found->second;
  return has_trait(node, Trait::broadcasts) ? size_elementwise : nullptr;
}

/// A rule gives up by throwing. What it has set by then is right.
void try_rule(SizeRule rule, const NodeSizes& node) {
  try {
    rule(node);
  } catch (const Unsupported&) {
    return;  // Something that it needs isn't known.
  } catch (const Invalid&) {
    return;  // The node is malformed, which Analysis reports.
  }
}

}  // namespace

void apply_size_rules(const NodeSizes& node) {
  if (node.outputs.empty() || !node.has(0)) return;
  const Type& result = node.outputs[0].type;
  if (const SizeRule rule = find_size_rule(node.node); rule && !result.static_shape()) try_rule(rule, node);
  if (result.rank() <= 1 && !is_float(result.element)) try_rule(compute_size_elements, node);
}

}  // namespace onnxfix
