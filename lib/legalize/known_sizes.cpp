#include "legalize/known_sizes.h"

#include <cmath>

namespace onnxfix {

Value& precomputed(Sketch& s, Value& value) {
  Value& small = folded(s, value);
  const std::optional<Tensor> content = small.producer() ? evaluate_constant(value) : std::nullopt;
  return content ? s.constant(*content) : small;
}

bool is_finite_constant(Sketch& s, const Value& x) {
  const std::optional<Tensor> content = s.analysis().constant(x);
  return content && std::ranges::all_of(content->doubles(), [](double number) { return std::isfinite(number); });
}

Ints sizes_of(Sketch& s, const Value& x) {
  Ints sizes;
  for (int64_t axis = 0; axis < s.rank(x); ++axis) sizes.push_back(s.analysis().type(x).size(axis).value_or(-1));
  return sizes;
}

Shape full_shape_of(Sketch& s, const Value& x) {
  Shape shape;
  for (int64_t axis = 0; axis < s.rank(x); ++axis) shape.push_back(s.size(x, axis));
  if (element_count(shape) == 0) s.decline("'{}' is empty", x.name);
  return shape;
}

Value& in_shape(Sketch& s, Value& x, const Ints& sizes) {
  if (std::ranges::count(sizes, -1) > 1) s.decline("more than one size of '{}' is not known", x.name);
  if (std::ranges::contains(sizes, 0)) s.decline("'{}' is empty", x.name);
  if (s.analysis().type(x).rank() && sizes_of(s, x) == sizes) return x;
  Value* result = &s("Reshape", {x, s.ints(sizes)});
  if (x.is_stored()) return precomputed(s, *result);
  // Some runtimes misread a -1, so it is written out where it is known.
  const std::optional<Shape> known = s.analysis().type(*result).static_shape();
  if (known && known == s.analysis().type(x).static_shape()) return x;
  if (known && *known != sizes && element_count(*known) > 0) result = &s("Reshape", {x, s.ints(*known)});
  return *result;
}

Value& with_new_axis(Sketch& s, Value& x, int64_t axis) {
  std::optional<Shape> shape = s.analysis().type(x).static_shape();
  if (!shape || element_count(*shape) == 0) return unsqueezed(s, x, {axis});
  shape->insert(shape->begin() + axis, 1);
  return in_shape(s, x, *shape);
}

Value& per_channel(Sketch& s, Value& list, int64_t rank) {
  require(rank >= 2, "its input has no channels");
  Ints sizes(static_cast<size_t>(rank), 1);
  sizes[1] = -1;
  return in_shape(s, list, sizes);
}

Value& expanded_to(Sketch& s, Value& x, const Shape& shape) {
  if (sizes_of(s, x) == shape) return x;
  Value& result = s("Expand", {x, s.ints(shape)});
  constexpr int64_t largest_copy = int64_t{1} << 20;
  return x.is_stored() && element_count(shape) <= largest_copy ? precomputed(s, result) : result;
}

Value& taken_at(Sketch& s, Value& x, int64_t axis, const Ints& positions) {
  const int64_t count = std::ssize(positions);
  if (s.analysis().type(x).size(axis) == count && positions == counting(0, count)) return x;
  return s("Gather", {x, s.ints(positions)}, {{"axis", axis}});
}

}  // namespace onnxfix
