#include "exec/strided.h"

#include "base/parallel.h"

namespace onnxfix {
namespace {

using PerOperand = std::array<int64_t, Run::max_operands>;

struct Axis {
  int64_t length;
  PerOperand stride;
};

/// Innermost first, without axes of length 1, and with neighbours merged where no operand has a gap between them.
std::vector<Axis> merged_axes(const Shape& shape, std::initializer_list<std::span<const int64_t>> strides) {
  std::vector<Axis> axes;
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i] == 1) continue;
    Axis axis{shape[i], {}};
    std::ranges::transform(strides, axis.stride.begin(), [&](std::span<const int64_t> operand) { return operand[i]; });
    const auto continues = [&](int64_t outer, int64_t inner) { return outer == inner * axes.back().length; };
    if (!axes.empty() && std::ranges::equal(axis.stride, axes.back().stride, continues)) {
      axes.back().length *= axis.length;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.push_back({1, {}});
  return axes;
}

/// An index into the axes that keeps each operand's offset up to date.
class Odometer {
 public:
  Odometer(std::span<const Axis> axes, int64_t position) : axes_(axes), index_(axes.size()) {
    for (size_t i = 0; position > 0; position /= axes[i++].length) turn(i, position % axes[i].length);
  }

  const PerOperand& offset() const { return offset_; }
  int64_t left_in_row() const { return axes_[0].length - index_[0]; }

  void next_row() {
    turn(0, -index_[0]);
    for (size_t i = 1; i < axes_.size(); ++i) {
      if (index_[i] + 1 < axes_[i].length) return turn(i, 1);
      turn(i, -index_[i]);
    }
  }

 private:
  void turn(size_t axis, int64_t steps) {
    index_[axis] += steps;
    for (size_t k = 0; k < offset_.size(); ++k) offset_[k] += steps * axes_[axis].stride[k];
  }

  std::span<const Axis> axes_;
  Ints index_;
  PerOperand offset_{};
};

}  // namespace

Ints strides_of(std::span<const int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (size_t i = shape.size(); i-- > 1;) strides[i - 1] = strides[i] * shape[i];
  return strides;
}

void for_each_run(const Shape& shape, std::initializer_list<std::span<const int64_t>> strides, int64_t cost,
                  const std::function<void(const Run&)>& visit) {
  const int64_t size = element_count(shape);
  if (size == 0) return;
  const std::vector<Axis> axes = merged_axes(shape, strides);
  parallel_for(size, cost, [&](int64_t position, int64_t end) {
    for (Odometer at(axes, position); position < end; at.next_row()) {
      const int64_t count = std::min(at.left_in_row(), end - position);
      visit({position, count, at.offset(), axes[0].stride});
      position += count;
    }
  });
}

}  // namespace onnxfix
