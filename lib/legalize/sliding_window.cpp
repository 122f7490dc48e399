#include "legalize/sliding_window.h"

#include <cmath>

#include "exec/nn/window.h"
#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

Attributes with_kernel_shape(Sketch& s) {
  Attributes attributes = s.attributes;
  attributes.set({"kernel_shape", kernel_of(s)});
  if (attributes.get<std::string>("auto_pad", "") == "VALID") attributes.erase("pads");
  return attributes;
}

double neutral_filler(Sketch& s) {
  const DataType type = s.element(s.input(0));
  if (!s.original.is("MaxPool") || is_unsigned(type)) return 0;
  return is_float(type) ? -HUGE_VAL : -std::exp2(bit_width(type) - 1);
}

}  // namespace

Ints kernel_of(Sketch& s) {
  if (s.attributes.has("kernel_shape")) return s.attributes.get<Ints>("kernel_shape");
  Ints kernel;
  for (int64_t axis = 2; axis < s.rank(s.input(1)); ++axis) kernel.push_back(s.size(s.input(1), axis));
  return kernel;
}

void limit_taps(const Sketch& s, int64_t count) {
  constexpr int64_t most_taps = 256;
  if (count > most_taps) s.decline("its window has {} cells, and the limit is {}", count, most_taps);
}

SlidingWindow::SlidingWindow(Sketch& s) : PoolWindow(s, s.input(0), with_kernel_shape(s)) {
  const Value& x = s.input(0);
  require(rank() > 0 && std::cmp_equal(rank() + 2, s.rank(x)), "its kernel doesn't fit its input");
  if (is_same_padded) {
    // With a stride of 1, every length gives the same pads.
    Ints plane(rank(), 1);
    for (size_t i = 0; i < rank(); ++i) {
      if (strides[i] > 1) plane[i] = s.size(x, static_cast<int64_t>(i) + 2);
    }
    const Window window = Window::over(plane, kernel, s.attributes);
    for (size_t i = 0; i < rank(); ++i) {
      pads[i] = window.axes()[i].pad_begin;
      pads[rank() + i] = window.axes()[i].pad_end;
    }
    pads_for_floor = pads;
  }
  for (size_t i = 0; i < rank(); ++i) {
    const auto length = s.analysis().type(x).size(static_cast<int64_t>(i) + 2);
    if (length && *length + pads_for_floor[i] + pads_for_floor[rank() + i] < extent(i)) {
      s.decline("its window is larger than its input");
    }
  }
}

bool SlidingWindow::has_pads() const {
  return std::ranges::any_of(pads_for_floor, [](int64_t pad) { return pad > 0; });
}

Attributes SlidingWindow::plain_attributes(const Sketch& s) const {
  Attributes attributes = s.attributes;
  attributes.erase("auto_pad");
  attributes.erase("ceil_mode");
  attributes.set({"kernel_shape", kernel});
  attributes.set({"strides", strides});
  attributes.set({"pads", pads_for_floor});
  return attributes;
}

Value& SlidingWindow::padded_input(Sketch& s) const {
  if (!has_pads()) return s.input(0);
  Ints for_all_axes = pads_for_floor;
  for_all_axes.insert(for_all_axes.begin() + std::ssize(kernel), {0, 0});
  for_all_axes.insert(for_all_axes.begin(), {0, 0});
  return padded(s, s.input(0), for_all_axes, neutral_filler(s));
}

Value& SlidingWindow::tap(Sketch& s, Value& padded, size_t axis, int64_t index) const {
  if (kernel[axis] == 1 && strides[axis] == 1) return padded;
  const int64_t data_axis = static_cast<int64_t>(axis) + 2;
  const int64_t start = index * dilations[axis];
  const int64_t cells_behind = extent(axis) - 1 - start;
  int64_t end = cells_behind > 0 ? -cells_behind : slice_end;
  if (const auto length = s.analysis().type(padded).size(data_axis)) end = *length - cells_behind;
  if (strides[axis] == 1) return slice_of(s, padded, data_axis, start, end);
  if (s.opset() >= 10) {
    return s("Slice", {padded, s.ints({start}), s.ints({end}), s.ints({data_axis}), s.ints({strides[axis]})});
  }
  Ints positions;
  const int64_t last = s.size(padded, data_axis) - 1 - cells_behind;
  for (const int64_t step : counting(0, (last - start) / strides[axis] + 1)) {
    positions.push_back(start + step * strides[axis]);
  }
  return taken_at(s, padded, data_axis, positions);
}

/// Sums and maxima can be taken one axis after the other, so a 3×3 window needs 6 slices and not 9.
Value& SlidingWindow::combine_taps(Sketch& s, const char* op, Value& padded) const {
  Value* x = &padded;
  for (size_t axis = 0; axis < rank(); ++axis) {
    limit_taps(s, kernel[axis]);
    Value* combined = &tap(s, *x, axis, 0);
    for (int64_t index = 1; index < kernel[axis]; ++index) combined = &s(op, {combined, tap(s, *x, axis, index)});
    x = combined;
  }
  return *x;
}

}  // namespace onnxfix
