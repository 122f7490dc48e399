#include "legalize/idioms.h"

#include <numeric>

namespace onnxfix {

using enum DataType;

Ints counting(int64_t first, int64_t last) {
  constexpr int64_t most = int64_t{1} << 24;
  if (last > first + most) throw Unsupported("it would take a table of more than {} indices", most);
  Ints numbers(static_cast<size_t>(std::max(last, first) - first));
  std::ranges::iota(numbers, first);
  return numbers;
}

int64_t checked_axis(int64_t axis, int64_t rank) {
  require(axis >= -rank && axis < rank, "axis {} is out of range for rank {}", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

Value& length_of(Sketch& s, Value& x, int64_t axis) {
  if (const auto size = s.analysis().type(x).size(axis)) return s.constant(Tensor::scalar(*size));
  return s("Gather", {s("Shape", {x}), s.constant(Tensor::scalar(s.opset() < 11 ? s.axis(x, axis) : axis))});
}

Value& positions_along(Sketch& s, Value& x, int64_t axis) {
  Value& positions = s("Range", {s.scalar(int64, 0), length_of(s, x, axis), s.scalar(int64, 1)});
  const int64_t later = axis < 0 ? -axis - 1 : s.rank(x) - axis - 1;
  if (later == 0) return folded(s, positions);
  return folded(s, s("Unsqueeze", {positions}, {{"axes", counting(1, later + 1)}}));
}

Value& from_front(Sketch& s, Value& indices, Value& x, int64_t axis) {
  const auto known = s.analysis().ints(&indices);
  if (known && std::ranges::none_of(*known, [](int64_t index) { return index < 0; })) return indices;
  Value& wide = s.cast(indices, int64);
  // Before opset 9 only floats can be compared, and a float keeps the sign.
  Value& is_negative = s("Less", {s.cast(indices, float32), s.scalar(float32, 0)});
  return s("Add", {wide, s("Mul", {s.cast(is_negative, int64), length_of(s, x, axis)})});
}

Value& slice_of(Sketch& s, Value& x, int64_t axis, int64_t start, int64_t end) {
  return s("Slice", {x}, {{"starts", Ints{start}}, {"ends", Ints{end}}, {"axes", Ints{axis}}});
}

Value& reversed(Sketch& s, Value& x, int64_t axis) {
  if (s.opset() >= 10) return s("Slice", {x, s.ints({-1}), s.ints({-slice_end}), s.ints({axis}), s.ints({-1})});
  Ints order = counting(0, s.size(x, axis));
  std::ranges::reverse(order);
  return s("Gather", {x, s.ints(order)}, {{"axis", axis}});
}

Value& swap_axes(Sketch& s, Value& x, int64_t a, int64_t b, int64_t rank) {
  Ints order = counting(0, rank);
  std::swap(order[checked_axis(a, rank)], order[checked_axis(b, rank)]);
  if (std::ranges::is_sorted(order)) return x;
  return s("Transpose", {x}, {{"perm", order}});
}

Value& concatenated(Sketch& s, const Operands& parts, int64_t axis) {
  if (parts.size() == 1) return *parts[0].value;
  return s("Concat", parts, {{"axis", axis}});
}

Value& with_zeros_to_copy(Sketch& s, Value& x, Value& shape) {
  Value& ones_and_zeros = s.cast(s.cast(shape, boolean), int64);
  return s("Expand", {s("Reshape", {x, s.ints({-1})}), ones_and_zeros});
}

Value& reshaped_exactly(Sketch& s, Value& x, Value& shape) {
  const auto known = s.analysis().ints(&shape);
  const auto from = s.analysis().type(x).static_shape();
  const bool has_no_zero = known ? !std::ranges::contains(*known, 0) : from && element_count(*from) > 0;
  if (has_no_zero) return s("Reshape", {x, folded(s, shape)});
  if (s.opset() >= 14) return s("Reshape", {x, shape}, {{"allowzero", 1}});
  return s("Reshape", {with_zeros_to_copy(s, x, shape), shape});
}

Value& reshaped_like(Sketch& s, Value& x, Value& example) {
  const std::optional<Dims> dims = s.analysis().type(example).dims;
  Ints sizes;
  for (const Dim& dim : dims.value_or(Dims{})) sizes.push_back(dim.size.value_or(-1));
  if (!dims || std::ranges::count(sizes, -1) > 1 || std::ranges::contains(sizes, 0)) {
    return reshaped_exactly(s, x, s("Shape", {example}));
  }
  // A single -1 works out to 0 too.
  return s("Reshape", {x, std::ranges::contains(sizes, -1) ? s.ints(sizes) : s("Shape", {example})});
}

Value& spread(Sketch& s, Value& given, const Ints& axes, Value& defaults, int64_t rank, int64_t halves) {
  Ints sources = counting(0, halves * rank);
  for (int64_t half = 0, next = halves * rank; half < halves; ++half) {
    for (const int64_t axis : axes) sources[half * rank + checked_axis(axis, rank)] = next++;
  }
  return s("Gather", {concatenated(s, {defaults, given}, 0), s.ints(sources)});
}

Value& folded(Sketch& s, Value& value) {
  const LiteralRef literal = s.analysis().facts(value).constant;
  return literal && value.producer() ? s.constant(literal) : value;
}

}  // namespace onnxfix
