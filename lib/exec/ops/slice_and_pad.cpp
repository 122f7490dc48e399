// Ops that cut a part out of a tensor, or put a border around it.

#include <limits>

#include "exec/broadcast.h"
#include "exec/indices.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

void slice_axis(Subarray& region, size_t axis, int64_t start, int64_t end, int64_t step) {
  require(step != 0, "a step is 0");
  const int64_t length = region.shape[axis];
  if (length == 0) return;
  // Exporters write these for "as far as it goes", and onnxruntime reads them so in either direction.
  const bool open = end == std::numeric_limits<int64_t>::max() || end == std::numeric_limits<int32_t>::max();
  const bool forward = step > 0;
  const int64_t first = forward ? 0 : -1, last = forward ? length : length - 1;
  start = std::clamp<int64_t>(start < 0 ? start + length : start, 0, last);
  end = open ? (forward ? last : first) : std::clamp(end < 0 ? end + length : end, first, last);
  step = std::clamp(step, -length, length);
  const int64_t distance = std::max<int64_t>(0, forward ? end - start : start - end);
  region.narrow(axis, start, (distance + std::abs(step) - 1) / std::abs(step), step);
}

Outputs strided_slice(const Call& call) {
  const Ints starts = required_ints(call, 1, "starts");
  const Ints ends = required_ints(call, 2, "ends");
  const auto axes = normalize_axes(call.ints(3, "axes").value_or(axis_range(0, std::ssize(starts))), call[0].rank());
  const Ints steps = call.ints(4, "steps").value_or(Ints(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "it has {} starts, {} ends, {} axes and {} steps", starts.size(), ends.size(), axes.size(), steps.size());
  Subarray region = Subarray::whole(call[0].shape());
  for (size_t i = 0; i < axes.size(); ++i) slice_axis(region, axes[i], starts[i], ends[i], steps[i]);
  return extract(call[0], region);
}

/// What to add at the two ends of an axis. A negative amount cuts.
struct Margin {
  size_t axis;
  int64_t before, after;

  int64_t padded(int64_t length) const {
    constexpr int64_t limit = int64_t{1} << 60;
    const bool in_range = std::min(before, after) > -limit && std::max(before, after) < limit;
    require(in_range && length + before + after >= 0, "a dim of {} can't be padded by {} and {}", length, before,
            after);
    return length + before + after;
  }
};

Tensor pad_with(const Tensor& x, std::span<const Margin> margins, const Tensor& value) {
  Shape shape = x.shape();
  for (const Margin& margin : margins) shape[margin.axis] = margin.padded(shape[margin.axis]);
  Tensor result = writable_copy(value.reshaped({}), shape);
  Subarray from = Subarray::whole(x.shape()), to = Subarray::whole(shape);
  for (const auto [axis, before, after] : margins) {
    const int64_t kept = std::max<int64_t>(0, x.dim(axis) + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0));
    from.narrow(axis, std::max<int64_t>(-before, 0), kept);
    to.narrow(axis, std::max<int64_t>(before, 0), kept);
  }
  copy_region(x, from, result, to);
  return result;
}

/// Maps any position to the one in [0, length) whose element it repeats.
using Continuation = int64_t (*)(int64_t position, int64_t length);

int64_t edge(int64_t position, int64_t length) { return std::clamp<int64_t>(position, 0, length - 1); }
int64_t wrap(int64_t position, int64_t length) { return (position % length + length) % length; }
int64_t reflect(int64_t position, int64_t length) {
  const int64_t period = std::max<int64_t>(1, 2 * (length - 1));
  return std::min(wrap(position, period), wrap(-position, period));
}

/// Cuts first, and continues what is left.
Tensor pad_by_repeating(Tensor x, std::span<const Margin> margins, Continuation continuation) {
  for (const Margin& margin : margins) {
    if (margin.before == 0 && margin.after == 0) continue;
    const int64_t length = margin.padded(x.dim(margin.axis));
    const int64_t first = std::max<int64_t>(-margin.before, 0);
    const int64_t kept = x.dim(margin.axis) - first + std::min<int64_t>(margin.after, 0);
    require(kept > 0 || length == 0, "axis {} has no elements to repeat", margin.axis);
    const auto source = [&](int64_t i) { return first + continuation(i - margin.before - first, kept); };
    x = take(x, margin.axis, map_elements<int64_t>(iota(length), source));
  }
  return x;
}

Tensor pad_value(const Call& call) {
  if (call.has(2)) return call[2];
  const std::optional<float> value = call.attributes.optional<float>("value");
  return value ? cast(Tensor::scalar(*value), call[0].type()) : Tensor(call[0].type(), {});
}

Outputs pad(const Call& call) {
  const Tensor& x = call[0];
  const Ints pads = required_ints(call, 1, call.attributes.has("paddings") ? "paddings" : "pads");
  const auto axes = normalize_axes(call.ints(3, "axes").value_or(axis_range(0, x.rank())), x.rank());
  require(pads.size() == 2 * axes.size(), "it has {} pads for {} axes", pads.size(), axes.size());
  std::vector<Margin> margins;
  for (size_t i = 0; i < axes.size(); ++i) margins.push_back({axes[i], pads[i], pads[axes.size() + i]});

  const auto mode = call.attributes.get<std::string>("mode", "constant");
  if (mode == "constant") return pad_with(x, margins, pad_value(call));
  require(mode == "edge" || mode == "wrap" || mode == "reflect", "'{}' is not a mode of Pad", mode);
  return pad_by_repeating(x, margins, mode == "edge" ? edge : mode == "wrap" ? wrap : reflect);
}

Outputs center_crop_pad(const Call& call) {
  const Tensor& x = call[0];
  const Ints lengths = call[1].ints();
  const auto axes = normalize_axes(call.attributes.get<Ints>("axes", axis_range(0, x.rank())), x.rank());
  require(lengths.size() == axes.size(), "it has {} lengths for {} axes", lengths.size(), axes.size());
  std::vector<Margin> margins;
  for (size_t i = 0; i < axes.size(); ++i) {
    require(lengths[i] >= 0, "the length {} is negative", lengths[i]);
    const int64_t growth = lengths[i] - x.dim(axes[i]);
    margins.push_back({axes[i], growth / 2, growth - growth / 2});
  }
  return pad_with(x, margins, Tensor(x.type(), {}));
}

/// `border` is left, top, right and bottom. With `scale`, a height and a width, the last two don't count.
Outputs crop(const Call& call) {
  const Tensor& x = call[0];
  const auto border = call.attributes.get<Ints>("border");
  const auto size = call.attributes.get<Ints>("scale", {});
  require(x.rank() == 4, "it takes rank 4, not {}", x.rank());
  require(border.size() == 4 && (size.empty() || size.size() == 2), "it takes 4 borders, and a scale of 2 or none");
  const auto crop_axis = [&](const Tensor& image, int64_t axis, int64_t begin, int64_t far_border) {
    const int64_t extent = size.empty() ? far_border : size[axis - 2];
    require(std::min(begin, extent) >= 0 && std::max(begin, extent) <= x.dim(axis), "the crop is outside the image");
    return slice(image, axis, begin, size.empty() ? x.dim(axis) - extent : begin + extent);
  };
  return crop_axis(crop_axis(x, 2, border[1], border[3]), 3, border[0], border[2]);
}

}  // namespace

KernelTable slice_and_pad_kernels() {
  return {
      {"CenterCropPad", 18, center_crop_pad},
      {"Crop", 1, crop},
      {"DynamicSlice", 1, strided_slice},
      {"Pad", 1, pad},
      {"Slice", 1, strided_slice},
  };
}

}  // namespace onnxfix
