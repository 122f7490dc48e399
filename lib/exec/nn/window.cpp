#include "exec/nn/window.h"

#include "exec/nn/loops.h"

namespace onnxfix {
namespace {

/// Leaves room to add a few such numbers up.
constexpr int64_t largest = int64_t{1} << 56;

int64_t checked_product(int64_t a, int64_t b) { return element_count(Ints{a, b}); }

Ints list_attribute(const Attributes& attributes, std::string_view name, size_t count, int64_t least) {
  Ints list = attributes.get<Ints>(name, {});
  if (list.empty()) list.assign(count, least);
  require(list.size() == count, "'{}' has {} entries, not {}", name, list.size(), count);
  for (const int64_t entry : list) require(entry >= least && entry <= largest, "'{}' can't hold {}", name, entry);
  return list;
}

enum class AutoPad { none, valid, same_upper, same_lower };

AutoPad auto_pad(const Attributes& attributes) {
  const auto name = attributes.get<std::string>("auto_pad", "");
  if (name.empty() || name == "NOTSET") return AutoPad::none;
  if (name == "VALID") return AutoPad::valid;
  require(name == "SAME_UPPER" || name == "SAME_LOWER", "'{}' is not a kind of auto_pad", name);
  return name == "SAME_UPPER" ? AutoPad::same_upper : AutoPad::same_lower;
}

bool is_same(AutoPad mode) { return mode == AutoPad::same_upper || mode == AutoPad::same_lower; }

void share_padding(WindowAxis& axis, int64_t total, AutoPad mode) {
  total = std::max<int64_t>(total, 0);
  axis.pad_begin = mode == AutoPad::same_upper ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

/// The i in `range` for which `start + i * step` is among `elements`.
Interval steps_on(Interval elements, int64_t start, int64_t step, Interval range) {
  const int64_t begin = std::max(range.begin, ceil_div(elements.begin - start, step));
  return {begin, std::max(begin, std::min(range.end, ceil_div(elements.end - start, step)))};
}

/// Collects the runs of one row of positions.
struct RowWalk {
  std::span<const WindowAxis> axes;
  /// The row's position on each axis but the last, and its positions on the last.
  const Ints& outer;
  Interval row;
  /// What to add to a position on the last axis for `TapRun::position`.
  int64_t offset;
  TapRuns& runs;

  void descend(size_t depth, int64_t tap, int64_t element) const {
    const WindowAxis& axis = axes[depth];
    const Interval plane{0, axis.plane};
    if (depth + 1 < axes.size()) {
      const Interval taps = axis.taps_on(plane, outer[depth]);
      for (int64_t t = taps.begin; t < taps.end; ++t) {
        descend(depth + 1, tap * axis.kernel + t, element * axis.plane + axis.element(outer[depth], t));
      }
      return;
    }
    const int64_t last_tap = axis.taps_on(plane, row.begin).end;
    for (int64_t t = axis.taps_on(plane, row.end - 1).begin; t < last_tap; ++t) {
      if (t % 1024 == 1023) check_deadline();
      const Interval on = steps_on(plane, axis.element(0, t), axis.stride, row);
      if (on.size() == 0) continue;
      runs.push_back(
          {tap * axis.kernel + t, on.begin + offset, on.size(), element * axis.plane + axis.element(on.begin, t)});
    }
  }
};

}  // namespace

Interval WindowAxis::taps_on(Interval elements, int64_t position) const {
  const Interval taps = steps_on(elements, element(position, 0), dilation, {0, kernel});
  return {std::min(taps.begin, kernel), std::min(taps.end, kernel)};
}

Window::Window(std::span<const int64_t> sizes, std::span<const int64_t> kernel, const Attributes& attributes) {
  constexpr size_t max_rank = 64;
  const size_t rank = sizes.size();
  require(rank > 0 && rank <= max_rank, "a window can't have {} axes", rank);
  require(kernel.size() == rank, "the kernel has {} axes, and the data has {} spatial ones", kernel.size(), rank);
  require(element_count(kernel) > 0, "the kernel {} is empty", to_string(kernel));
  element_count(sizes);
  const Ints strides = list_attribute(attributes, "strides", rank, 1);
  const Ints dilations = list_attribute(attributes, "dilations", rank, 1);
  const Ints pads =
      auto_pad(attributes) == AutoPad::none ? list_attribute(attributes, "pads", 2 * rank, 0) : Ints(2 * rank);
  for (size_t i = 0; i < rank; ++i) {
    checked_product(kernel[i], dilations[i]);
    axes_.push_back({sizes[i], sizes[i], kernel[i], strides[i], dilations[i], pads[i], pads[rank + i]});
  }
}

Window Window::over(std::span<const int64_t> plane, std::span<const int64_t> kernel, const Attributes& attributes) {
  Window window(plane, kernel, attributes);
  const AutoPad mode = auto_pad(attributes);
  for (WindowAxis& axis : window.axes_) {
    if (is_same(mode)) {
      axis.positions = ceil_div(axis.plane, axis.stride);
      share_padding(axis, (axis.positions - 1) * axis.stride + axis.extent() - axis.plane, mode);
      continue;
    }
    const int64_t slack = axis.plane + axis.pad_begin + axis.pad_end - axis.extent();
    // The division truncates, as in ONNX's shape inference: a window that sticks out by less than a stride counts.
    axis.positions = slack / axis.stride + 1;
    if (attributes.flag("ceil_mode")) {
      axis.positions = ceil_div(slack, axis.stride) + 1;
      if (axis.positions > 0 && axis.element(axis.positions - 1, 0) >= axis.plane) --axis.positions;
    }
    require(axis.positions >= 0, "a window of {} doesn't fit into {} elements", axis.extent(), axis.extent() + slack);
  }
  return window;
}

Window Window::with_positions(std::span<const int64_t> positions, std::span<const int64_t> kernel,
                              const Attributes& attributes, const std::optional<Ints>& plane) {
  Window window(positions, kernel, attributes);
  const AutoPad mode = auto_pad(attributes);
  const Ints output_padding = list_attribute(attributes, "output_padding", positions.size(), 0);
  if (plane) {
    require(plane->size() == positions.size(), "the output shape has {} entries, not {}", plane->size(),
            positions.size());
    element_count(*plane);
  }
  for (size_t i = 0; i < positions.size(); ++i) {
    WindowAxis& axis = window.axes_[i];
    const int64_t upsampled = checked_product(axis.positions, axis.stride);
    const int64_t padded = upsampled - axis.stride + axis.extent() + output_padding[i];
    if (plane || is_same(mode)) {
      axis.plane = plane ? (*plane)[i] : upsampled;
      share_padding(axis, padded - axis.plane, mode);
    } else {
      axis.plane = padded - axis.pad_begin - axis.pad_end;
      require(axis.plane >= 0, "the pads are larger than the output");
    }
  }
  return window;
}

Shape Window::shape(Shape leading, int64_t WindowAxis::* dim) const {
  for (const WindowAxis& axis : axes_) leading.push_back(axis.*dim);
  return leading;
}

bool Window::is_identity() const {
  return std::ranges::all_of(axes_, [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 && axis.positions == axis.plane;
  });
}

int64_t Window::positions_per_part() const { return std::clamp<int64_t>((int64_t{1} << 18) / tap_count(), 1, 4096); }

TapRuns Window::runs(Interval positions) const {
  TapRuns runs;
  const int64_t width = axes_.back().positions;
  Ints outer(axes_.size() - 1);
  for (int64_t position = positions.begin; position < positions.end;) {
    int64_t rest = position / width;
    for (size_t i = outer.size(); i-- > 0; rest /= axes_[i].positions) outer[i] = rest % axes_[i].positions;
    const int64_t column = position % width, count = std::min(width - column, positions.end - position);
    RowWalk{axes_, outer, {column, column + count}, position - column - positions.begin, runs}.descend(0, 0, 0);
    position += count;
  }
  return runs;
}

void Window::for_each_part(int64_t planes, const std::function<void(int64_t, Interval, const TapRuns&)>& visit) const {
  const int64_t count = planes > 0 ? position_count() : 0, step = positions_per_part();
  for (int64_t first = 0; first < count; first += step) {
    const Interval part{first, std::min(count, first + step)};
    const TapRuns part_runs = runs(part);
    parallel_each(planes, part.size() * tap_count(), [&](int64_t plane) { visit(plane, part, part_runs); });
  }
}

std::span<const int64_t> spatial_dims(const Tensor& tensor) {
  require(tensor.rank() >= 3, "expected a batch, channels and spatial axes, not {}", tensor);
  return std::span(tensor.shape()).subspan(2);
}

}  // namespace onnxfix
