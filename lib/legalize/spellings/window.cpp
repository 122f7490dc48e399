// Convolutions and pools by simpler ones.

#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/sliding_window.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

bool has_filters(const Sketch& s) { return s.original.is_any_of({"Conv", "ConvTranspose"}); }

/// The node's op on another input, without the Indices that a MaxPool may have.
Value& window_op_on(Sketch& s, Value& x, const Attributes& attributes) {
  Operands inputs = own_inputs(s);
  inputs.at(0) = x;
  return s(s.original.op(), inputs, attributes);
}

Operands with_explicit_pads(Sketch& s) {
  const bool is_automatic = s.attributes.get<std::string>("auto_pad", "NOTSET") != "NOTSET";
  if (!is_automatic && !s.attributes.flag("ceil_mode") && s.attributes.has("kernel_shape") &&
      s.attributes.has("pads") && s.attributes.has("strides")) {
    s.decline("its window is written out already");
  }
  const SlidingWindow window(s);
  if (s.attributes.flag("count_include_pad") && window.pads != window.pads_for_floor) {
    s.decline("it would count the cells that ceil_mode adds");
  }
  return {window_op_on(s, s.input(0), window.plain_attributes(s))};
}

/// How many cells of each window an AveragePool counts, in a shape that broadcasts against its result.
Value& counted_cells(Sketch& s, const SlidingWindow& window, Value& like) {
  const bool counts_pads = s.attributes.flag("count_include_pad");
  const auto cells = static_cast<double>(element_count(window.kernel));
  if (!window.has_pads() || (counts_pads && window.pads == window.pads_for_floor)) return s.like(like, cells);

  Shape plane{1, 1};
  Ints uncounted(2 * (window.rank() + 2));
  for (size_t i = 0; i < window.rank(); ++i) {
    const size_t end = window.rank() + i;
    const int64_t counted_before = counts_pads ? window.pads[i] : 0, counted_after = counts_pads ? window.pads[end] : 0;
    plane.push_back(s.size(s.input(0), static_cast<int64_t>(i) + 2) + counted_before + counted_after);
    uncounted[i + 2] = window.pads_for_floor[i] - counted_before;
    uncounted[end + 4] = window.pads_for_floor[end] - counted_after;
  }
  Value& ones = expanded_to(s, s.like(like, 1), plane);
  return precomputed(s, window.combine_taps(s, "Add", padded(s, ones, uncounted, 0)));
}

Operands behind_a_pad(Sketch& s) {
  const SlidingWindow window(s);
  if (!window.has_pads()) s.decline("it has no pads");
  Attributes attributes = window.plain_attributes(s);
  attributes.set({"pads", Ints(2 * window.rank())});
  Value& y = window_op_on(s, window.padded_input(s), attributes);
  if (!s.original.is("AveragePool")) return {y};
  // The pool has now counted every cell of each window.
  Value& all_cells = s.like(y, static_cast<double>(element_count(window.kernel)));
  return {s("Mul", {y, precomputed(s, s("Div", {all_cells, counted_cells(s, window, y)}))})};
}

Operands average_by_slices(Sketch& s) {
  const SlidingWindow window(s);
  Value& sums = window.combine_taps(s, "Add", widened(s, window.padded_input(s)));
  return {narrowed_like(s, s("Div", {sums, counted_cells(s, window, sums)}), s.input(0))};
}

/// Gathers the cells of each window next to each other, so that a pool without pads, overlaps or dilations will do.
/// A cell in the padding is replaced by another cell of its window, which doesn't change the maximum.
Operands windows_side_by_side(Sketch& s) {
  const SlidingWindow window(s);
  Value* x = &s.input(0);
  for (size_t i = 0; i < window.rank(); ++i) {
    limit_taps(s, window.kernel[i]);
    const int64_t axis = static_cast<int64_t>(i) + 2, length = s.size(*x, axis);
    const int64_t last_start = length + window.pads_for_floor[window.rank() + i] - window.extent(i);
    Ints cells;
    for (const int64_t position : counting(0, (last_start + window.pads_for_floor[i]) / window.strides[i] + 1)) {
      const int64_t start = position * window.strides[i] - window.pads_for_floor[i];
      Ints inside = counting(0, window.kernel[i]);
      for (int64_t& cell : inside) cell = start + cell * window.dilations[i];
      std::erase_if(inside, [&](int64_t cell) { return cell < 0 || cell >= length; });
      if (inside.empty()) s.decline("one of its windows lies in the padding");
      inside.resize(static_cast<size_t>(window.kernel[i]), int64_t{inside.back()});
      cells.append_range(inside);
    }
    x = &taken_at(s, *x, axis, cells);
  }
  if (x == &s.input(0)) s.decline("its windows lie side by side already");
  return {s("MaxPool", {x}, {{"kernel_shape", window.kernel}, {"strides", window.kernel}})};
}

/// The one spatial axis becomes the width of an image whose height is 1.
Operands line_as_image(Sketch& s) {
  if (s.rank(s.input(0)) != 3) s.decline("it doesn't have one spatial axis");
  Attributes attributes = s.attributes;
  attributes.set({"kernel_shape", kernel_of(s)});
  for (const char* name : {"kernel_shape", "strides", "dilations", "output_shape"}) {
    if (attributes.has(name)) attributes.set({name, Ints{1, attributes.get<int64_t>(name)}});
  }
  if (attributes.has("output_padding")) {
    attributes.set({"output_padding", Ints{0, attributes.get<int64_t>("output_padding")}});
  }
  if (const auto pads = attributes.optional<Ints>("pads")) {
    require(pads->size() == 2, "its pads don't fit its input");
    attributes.set({"pads", Ints{0, pads->front(), 0, pads->back()}});
  }
  Operands inputs = own_inputs(s);
  inputs[0] = unsqueezed(s, s.input(0), {2});
  if (has_filters(s)) inputs[1] = precomputed(s, unsqueezed(s, s.input(1), {2}));
  return {s("Squeeze", {s(s.original.op(), inputs, attributes)}, {{"axes", Ints{2}}})};
}

Operands with_separate_bias(Sketch& s) {
  Value& bias = per_channel(s, s.input(2), s.rank(s.input(0)));
  return {s("Add", {s(s.original.op(), {s.input(0), s.input(1)}, s.attributes), bias})};
}

Operands group_by_group(Sketch& s) {
  const auto groups = s.attributes.get<int64_t>("group", 1);
  constexpr int64_t most_groups = 64;
  if (groups < 2 || groups > most_groups) s.decline("it doesn't have 2 to {} groups", most_groups);
  Attributes attributes = s.attributes;
  attributes.erase("group");
  Operands results;
  for (int64_t group = 0; group < groups; ++group) {
    const auto share = [&](Value& x, int64_t axis) {
      const int64_t width = s.size(x, axis) / groups;
      return &precomputed(s, slice_of(s, x, axis, group * width, (group + 1) * width));
    };
    Operands inputs{share(s.input(0), 1), share(s.input(1), 0)};
    if (s.optional_input(2)) inputs.emplace_back(share(s.input(2), 0));
    results.emplace_back(s(s.original.op(), inputs, attributes));
  }
  return {concatenated(s, results, 1)};
}

}  // namespace

Spellings window_spellings() {
  return {
      {"AveragePool Conv LpPool MaxPool", "its pads are written out", with_explicit_pads},
      {"AveragePool Conv ConvTranspose LpPool MaxPool", "reshaped to 2-D", line_as_image},
      {"AveragePool Conv LpPool MaxPool", "its pads are a Pad now", behind_a_pad},
      {"Conv ConvTranspose", "its bias is an Add now", with_separate_bias},
      {"Conv ConvTranspose", "written as one node for each group", group_by_group},
      {"MaxPool", "its windows are gathered side by side", windows_side_by_side},
      {"AveragePool", "written as Slices and Add", average_by_slices},
  };
}

}  // namespace onnxfix
