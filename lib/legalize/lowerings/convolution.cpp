// Conv as a matrix product, and ConvTranspose as a Conv or a matrix product.

#include "exec/nn/window.h"
#include "legalize/known_sizes.h"
#include "legalize/sliding_window.h"

namespace onnxfix {
namespace {

int64_t group_count(Sketch& s, const Shape& weights) {
  const auto groups = s.attributes.get<int64_t>("group", 1);
  require(weights.size() >= 3 && groups > 0 && weights[0] % groups == 0, "its weights don't fit {} groups", groups);
  return groups;
}

Value& with_bias(Sketch& s, Value& sums) {
  if (!s.optional_input(2)) return sums;
  return s("Add", {sums, per_channel(s, widened(s, s.input(2)), s.rank(sums))});
}

/// What each tap sees, in the order in which the weights list the taps.
std::vector<Value*> all_taps(Sketch& s, const SlidingWindow& window) {
  limit_taps(s, element_count(window.kernel));
  std::vector<Value*> taps{&widened(s, window.padded_input(s))};
  for (size_t axis = 0; axis < window.rank(); ++axis) {
    std::vector<Value*> finer;
    for (Value* coarse : taps) {
      for (int64_t i = 0; i < window.kernel[axis]; ++i) finer.push_back(&window.tap(s, *coarse, axis, i));
    }
    taps = std::move(finer);
  }
  return taps;
}

/// Each output position gets a column with all that its window sees, and each filter is a row.
Operands conv_as_product(Sketch& s) {
  const SlidingWindow window(s);
  const Shape weights = full_shape_of(s, s.input(1));
  const int64_t groups = group_count(s, weights), filters = weights[0], channels = weights[1];
  const std::vector<Value*> taps = all_taps(s, window);
  Ints plane;
  for (int64_t axis = 2; axis < s.rank(s.input(0)); ++axis) plane.push_back(s.size(*taps.front(), axis));
  const auto by_group = [&](Ints sizes, size_t axis) {
    if (groups > 1) sizes.insert(sizes.begin() + static_cast<int64_t>(axis), groups);
    return sizes;
  };

  Operands rows;
  for (Value* tap : taps) rows.emplace_back(in_shape(s, *tap, by_group({-1, channels, element_count(plane)}, 1)));
  Value& columns = concatenated(s, rows, groups > 1 ? 2 : 1);
  Value& taps_first = transposed(s, in_shape(s, widened(s, s.input(1)), {filters, channels, -1}), {0, 2, 1});
  Value& matrix = precomputed(s, in_shape(s, taps_first, by_group({filters / groups, -1}, 0)));

  Ints result{-1, filters};
  result.append_range(plane);
  return {narrowed_like(s, with_bias(s, in_shape(s, s("MatMul", {matrix, columns}), result)), s.input(0))};
}

/// From [inputs, outputs per group, taps...] to [outputs, inputs per group, taps...], with the taps in reverse.
Value& mirrored_weights(Sketch& s) {
  Shape shape = full_shape_of(s, s.input(1));
  const int64_t groups = group_count(s, shape), inputs = shape[0] / groups, outputs = shape[1];
  Value& grouped = in_shape(s, s.input(1), {groups, inputs, outputs, -1});
  Ints backward = counting(0, element_count(std::span(shape).subspan(2)));
  std::ranges::reverse(backward);
  shape[0] = groups * outputs;
  shape[1] = inputs;
  return precomputed(s, in_shape(s, transposed(s, taken_at(s, grouped, 3, backward), {0, 2, 1, 3}), shape));
}

/// The input spread out by the stride and padded, with zeros between: [a, b] becomes [0, a, 0, b, 0].
Value& spread_with_zeros(Sketch& s, Value& x, int64_t axis, const WindowAxis& along) {
  const int64_t first = along.extent() - 1 - along.pad_begin, zero = along.positions;
  Ints sources;
  for (const int64_t offset : counting(-first, along.plane + along.extent() - 1 - first)) {
    const bool is_element = offset >= 0 && offset % along.stride == 0 && offset / along.stride < along.positions;
    sources.push_back(is_element ? offset / along.stride : zero);
  }
  Ints one_more(static_cast<size_t>(2 * s.rank(x)));
  one_more[s.rank(x) + axis] = 1;
  return taken_at(s, padded(s, x, one_more, 0), axis, sources);
}

Value& transposed_by_conv(Sketch& s, const Window& window) {
  Value* x = &s.input(0);
  const Ints kernel = window.kernel_shape();
  Ints pads(2 * kernel.size()), dilations;
  for (size_t i = 0; i < kernel.size(); ++i) {
    const WindowAxis& along = window.axes()[i];
    const int64_t before = along.extent() - 1 - along.pad_begin;
    const int64_t after = along.plane + along.pad_begin - along.positions;
    dilations.push_back(along.dilation);
    if (along.stride == 1 && before >= 0 && after >= 0) {
      pads[i] = before;
      pads[kernel.size() + i] = after;
    } else {
      x = &spread_with_zeros(s, *x, static_cast<int64_t>(i) + 2, along);
    }
  }
  Operands inputs{x, mirrored_weights(s)};
  if (s.optional_input(2)) inputs.emplace_back(s.input(2));
  const auto groups = s.attributes.get<int64_t>("group", 1);
  return s("Conv", inputs, {{"kernel_shape", kernel}, {"pads", pads}, {"dilations", dilations}, {"group", groups}});
}

/// For each tap and each element of the output, the product that lands there, among those of all taps and positions.
/// Where none does, it is the index behind the last.
Ints landing_products(const Sketch& s, const Window& window) {
  const int64_t taps = window.tap_count(), positions = window.position_count(), elements = window.plane_size();
  constexpr int64_t largest_table = int64_t{1} << 22;
  if (std::max(elements, positions) > largest_table / taps) s.decline("its output is too large");
  Ints sources(static_cast<size_t>(taps * elements), taps * positions);
  for (const TapRun& run : window.runs({0, positions})) {
    for (int64_t i = 0; i < run.count; ++i) {
      sources[run.tap * elements + run.element + i * window.step()] = run.tap * positions + run.position + i;
    }
  }
  return sources;
}

/// Multiplies each input position by each tap, moves the products to where they land, and adds them up.
Value& transposed_by_product(Sketch& s, const Window& window) {
  const Shape weights = full_shape_of(s, s.input(1));
  const int64_t groups = group_count(s, weights), inputs = weights[0] / groups, outputs = weights[1] * groups;
  const int64_t taps = window.tap_count(), positions = window.position_count();
  Value& matrices = transposed(s, in_shape(s, widened(s, s.input(1)), {groups, inputs, -1}), {0, 2, 1});
  Value& columns = in_shape(s, widened(s, s.input(0)), {-1, groups, inputs, positions});
  Value& products = in_shape(s, s("MatMul", {precomputed(s, matrices), columns}), {-1, outputs, taps * positions});
  Value& landed = taken_at(s, padded(s, products, {0, 0, 0, 0, 0, 1}, 0), 2, landing_products(s, window));
  Value& by_tap = in_shape(s, landed, {-1, outputs, taps, window.plane_size()});
  Value& sums = in_shape(s, s("ReduceSum", {by_tap}, {{"axes", Ints{2}}}), window.plane_shape({-1, outputs}));
  return narrowed_like(s, with_bias(s, sums), s.input(0));
}

/// The zeros that a Conv needs between the elements would turn an infinite weight into NaN.
Operands conv_transpose(Sketch& s) {
  Ints positions;
  for (int64_t axis = 2; axis < s.rank(s.input(0)); ++axis) positions.push_back(s.size(s.input(0), axis));
  const std::optional<Ints> plane = s.attributes.optional<Ints>("output_shape");
  const Window window = Window::with_positions(positions, kernel_of(s), s.attributes, plane);
  if (is_finite_constant(s, s.input(1))) return {transposed_by_conv(s, window)};
  return {transposed_by_product(s, window)};
}

}  // namespace

Lowerings convolution_lowerings() { return {{"Conv", conv_as_product}, {"ConvTranspose", conv_transpose}}; }

}  // namespace onnxfix
