#pragma once

// The one walk of a window over a plane of any rank, for the convolutions, the pools and Col2Im.

#include <functional>
#include <span>
#include <vector>

#include "ir/attribute.h"
#include "ir/tensor.h"

namespace onnxfix {

/// A half-open range.
struct Interval {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

/// Tap `t` of the window at position `p` lies on the plane's element `p * stride + t * dilation - pad_begin`.
struct WindowAxis {
  int64_t plane, positions;
  int64_t kernel, stride, dilation, pad_begin, pad_end;

  /// The span of one window.
  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  int64_t element(int64_t position, int64_t tap) const { return position * stride + tap * dilation - pad_begin; }
  /// The taps at a position that lie on these elements.
  Interval taps_on(Interval elements, int64_t position) const;
};

/// Successive positions at which one tap is not in the padding. All indices are flat.
struct TapRun {
  int64_t tap;
  /// Counted from the first position that was asked for.
  int64_t position;
  int64_t count;
  /// The tap's first element. The next is `Window::step()` further.
  int64_t element;
};

using TapRuns = std::vector<TapRun>;

class Window {
 public:
  /// Over a given plane, by the attributes strides, dilations, pads, auto_pad and ceil_mode.
  static Window over(std::span<const int64_t> plane, std::span<const int64_t> kernel, const Attributes& attributes);
  /// The reverse: over the plane that has these positions, by output_padding too. `plane` may dictate its shape.
  static Window with_positions(std::span<const int64_t> positions, std::span<const int64_t> kernel,
                               const Attributes& attributes, const std::optional<Ints>& plane);

  const std::vector<WindowAxis>& axes() const { return axes_; }
  int64_t plane_size() const { return element_count(plane_shape({})); }
  int64_t position_count() const { return element_count(position_shape({})); }
  int64_t tap_count() const { return element_count(kernel_shape()); }
  int64_t step() const { return axes_.back().stride; }
  /// Each position sees its own element, and no other.
  bool is_identity() const;

  Shape kernel_shape() const { return shape({}, &WindowAxis::kernel); }
  /// The leading dims, and then those of the plane or the positions.
  Shape plane_shape(Shape leading) const { return shape(std::move(leading), &WindowAxis::plane); }
  Shape position_shape(Shape leading) const { return shape(std::move(leading), &WindowAxis::positions); }

  /// Every meeting of a tap and an element at these positions. Each position meets its taps in ascending order.
  TapRuns runs(Interval positions) const;
  /// How many positions to ask `runs` for at most.
  int64_t positions_per_part() const;
  /// Calls `visit(plane, positions, runs)` for one part of the positions after another, and many planes at once.
  void for_each_part(int64_t planes, const std::function<void(int64_t, Interval, const TapRuns&)>& visit) const;

 private:
  Window(std::span<const int64_t> sizes, std::span<const int64_t> kernel, const Attributes& attributes);
  Shape shape(Shape leading, int64_t WindowAxis::* dim) const;

  std::vector<WindowAxis> axes_;
};

/// The dims after the batch and the channels. Throws Invalid if there are none.
std::span<const int64_t> spatial_dims(const Tensor& tensor);

}  // namespace onnxfix
