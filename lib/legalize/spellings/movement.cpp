// Ops that only move elements, written with each other and with constants for their sizes.

#include "exec/layout.h"
#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

/// Positions along an axis, each one step further than the last.
struct PositionRun {
  int64_t first;
  int64_t count;
};

/// The same as `taken_at`, by Slices and a Concat.
Value& sliced_at(Sketch& s, Value& x, int64_t axis, const Ints& positions) {
  std::vector<PositionRun> runs;
  for (const int64_t position : positions) {
    if (runs.empty() || runs.back().first + runs.back().count != position) runs.push_back({position, 0});
    ++runs.back().count;
  }
  constexpr size_t most_slices = 64;
  if (runs.empty() || runs.size() > most_slices) s.decline("it would take {} slices", runs.size());
  Operands parts;
  for (const auto [first, count] : runs) {
    parts.emplace_back(count == s.size(x, axis) ? x : slice_of(s, x, axis, first, first + count));
  }
  return concatenated(s, parts, axis);
}

/// For an op that treats each axis on its own, the positions that it takes along one axis. They are found by running
/// the node on a tensor in which each element holds its own position.
Ints positions_taken(Sketch& s, const Shape& shape, int64_t axis) {
  Shape along_axis(shape.size(), 1);
  along_axis[axis] = shape[axis];
  const Tensor positions = Tensor::of(along_axis, counting(0, shape[axis]));
  Operands inputs = own_inputs(s);
  inputs[0] = s.constant(broadcast_to(positions, shape));
  std::optional<Tensor> taken = evaluate_constant(*same_op_on(s, inputs, s.attributes).front().value);
  if (!taken || taken->size() == 0) s.decline("its result is empty, or its other operands vary");
  for (int64_t other = 0; other < taken->rank(); ++other) {
    if (other != axis) taken = slice(*taken, other, 0, 1);
  }
  return taken->ints();
}

/// Slice, Tile, and Pad and Resize in the modes that repeat elements.
template <Value& (*take)(Sketch&, Value&, int64_t, const Ints&)>
Operands axis_by_axis(Sketch& s) {
  if (s.original.is("Pad") && s.attributes.get<std::string>("mode", "constant") == "constant") {
    s.decline("it pads with a constant");
  }
  const bool interpolates = s.attributes.get<std::string>("mode", "nearest") != "nearest" ||
                            s.attributes.get<std::string>("coordinate_transformation_mode", "") == "tf_crop_and_resize";
  if (s.original.is_any_of({"Resize", "Upsample"}) && interpolates) s.decline("it makes new numbers");
  // Where a size isn't known, a Slice must leave the axis alone.
  Shape shape = sizes_of(s, s.input(0));
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] >= 0) continue;
    const bool lists_axes = s.original.is("Slice") && (s.attributes.has("axes") || s.optional_input(3));
    if (!lists_axes) s.decline("the size of its input on axis {} is not known", axis);
    for (const int64_t cut : s.optional_input(3) ? s.content(s.input(3)).ints() : s.attributes.get<Ints>("axes")) {
      if (s.axis(s.input(0), cut) == axis) s.decline("the size of its input on axis {} is not known", axis);
    }
    shape[axis] = 1;
  }
  constexpr int64_t largest_trial = int64_t{1} << 24;
  if (element_count(shape) > largest_trial) s.decline("its input is too large");
  Value* x = &s.input(0);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const Ints positions = positions_taken(s, shape, axis);
    if (positions != counting(0, shape[axis])) x = &take(s, *x, axis, positions);
  }
  return {x};
}

Operands as_plain_reshape(Sketch& s) {
  const Ints sizes = sizes_of(s, own_result(s));
  const bool is_plain = s.original.is("Reshape") && s.analysis().ints(s.optional_input(1)) == sizes;
  if (is_plain && s.attributes.size() == 0) s.decline("its shape is written out already");
  return {in_shape(s, s.input(0), sizes)};
}

Operands expand_by_copies(Sketch& s) {
  const Shape shape = full_shape_of(s, own_result(s));
  Shape own = full_shape_of(s, s.input(0));
  own.insert(own.begin(), shape.size() - own.size(), 1);
  Value* x = &in_shape(s, s.input(0), own);
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (own[axis] != shape[axis]) x = &sliced_at(s, *x, axis, Ints(static_cast<size_t>(shape[axis]), 0));
  }
  return {x};
}

Operands expand_by_product(Sketch& s) {
  const DataType type = s.element(s.input(0));
  Value& x = type == DataType::boolean ? s.cast(s.input(0), DataType::float32) : s.input(0);
  Value& ones = expanded_to(s, s.like(x, 1), full_shape_of(s, own_result(s)));
  if (!ones.is_stored()) s.decline("its result is too large");
  return {s.cast(s("Mul", {x, ones}), type)};
}

Operands scalar_by_product(Sketch& s) {
  if (s.rank(s.input(0)) > 0) s.decline("its input is no scalar");
  return expand_by_product(s);
}

/// Some importers can't read the empty shape of a scalar.
Operands scalar_by_squeeze(Sketch& s) {
  if (s.rank(own_result(s)) > 0 || s.rank(s.input(0)) == 0) s.decline("it doesn't make a scalar");
  return {s("Squeeze", {s.input(0)}, {{"axes", counting(0, s.rank(s.input(0)))}})};
}

Operands pad_by_concat(Sketch& s) {
  if (s.attributes.get<std::string>("mode", "constant") != "constant" || s.optional_input(3)) {
    s.decline("it doesn't pad all axes with a constant");
  }
  Value* x = &s.input(0);
  const int64_t rank = s.rank(*x);
  const Ints pads = s.optional_input(1) ? s.content(s.input(1)).ints() : s.attributes.get<Ints>("pads");
  require(std::ssize(pads) == 2 * rank, "its pads don't fit its input");
  Value& filler = s.optional_input(2) ? in_shape(s, s.input(2), {}) : s.like(*x, s.attributes.get<float>("value", 0));
  if (s.element(*x) == DataType::string) s.decline("it pads strings");
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t before = pads[axis], after = pads[rank + axis];
    if (before < 0 || after < 0) {
      x = &slice_of(s, *x, axis, std::max<int64_t>(-before, 0), after < 0 ? after : slice_end);
    }
    const auto margin = [&](int64_t width) -> Value& {
      Shape shape = full_shape_of(s, *x);
      shape[axis] = width;
      return expanded_to(s, filler, shape);
    };
    Operands parts{x};
    if (before > 0) parts.insert(parts.begin(), margin(before));
    if (after > 0) parts.emplace_back(margin(after));
    x = &concatenated(s, parts, axis);
  }
  return {x};
}

/// Each part is padded with zeros to the whole length, and they are added up.
Operands concat_by_pads(Sketch& s) {
  const DataType type = s.element(s.input(0));
  if (!is_float(type) && !is_integer(type)) s.decline("its elements can't be added");
  const int64_t rank = s.rank(s.input(0)), axis = checked_axis(s.attributes.get<int64_t>("axis", 1), rank);
  const int64_t length = s.size(own_result(s), axis);
  Value* sum = nullptr;
  for (int64_t start = 0; Value* part : s.inputs()) {
    Ints pads(static_cast<size_t>(2 * rank));
    pads[axis] = start;
    start += s.size(*part, axis);
    pads[rank + axis] = length - start;
    if (s.size(*part, axis) > 0) sum = &plus(s, precomputed(s, padded(s, *part, pads, 0)), sum);
  }
  return {sum};
}

Operands concat_of_matrices(Sketch& s) {
  const Shape shape = full_shape_of(s, own_result(s));
  if (shape.size() == 2) s.decline("it joins matrices already");
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", 1), std::ssize(shape));
  const int64_t rows = element_count(std::span(shape).first(axis));
  Operands parts;
  for (Value* part : s.inputs()) {
    if (s.size(*part, axis) > 0) parts.emplace_back(in_shape(s, *part, {rows, -1}));
  }
  return {in_shape(s, concatenated(s, parts, 1), shape)};
}

/// Moves one axis at a time to its place, as a swap of the two middle axes of four.
Operands transpose_in_steps(Sketch& s) {
  Value* x = &s.input(0);
  Shape shape = full_shape_of(s, *x);
  if (shape.size() < 3) s.decline("it has too few axes");
  Ints order = counting(0, std::ssize(shape));
  const Ints wanted = s.attributes.get<Ints>("perm", Ints(order.rbegin(), order.rend()));
  require(std::ranges::is_permutation(wanted, order), "its perm doesn't fit its input");
  if (wanted == Ints{0, 2, 1, 3}) s.decline("it is such a step already");
  for (size_t place = 0; place < order.size(); ++place) {
    const auto from = static_cast<size_t>(std::ranges::find(order, wanted[place]) - order.begin());
    const std::span sizes(shape);
    const Ints blocks{element_count(sizes.first(place)), element_count(sizes.subspan(place, from - place)), shape[from],
                      element_count(sizes.subspan(from + 1))};
    if (blocks[1] > 1 && blocks[2] > 1) x = &transposed(s, in_shape(s, *x, blocks), {0, 2, 1, 3});
    for (Ints* list : {&order, &shape}) {
      const std::span moved = std::span(*list).subspan(place, from - place + 1);
      std::ranges::rotate(moved, moved.end() - 1);
    }
  }
  return {in_shape(s, *x, shape)};
}

/// Gather by a plain list of indices, none of which counts from the end, and a Reshape.
Operands gather_by_list(Sketch& s) {
  Value& x = s.input(0);
  const int64_t axis = s.axis(x, s.attributes.get<int64_t>("axis", 0));
  Value& list = precomputed(s, from_front(s, in_shape(s, s.input(1), {-1}), x, axis));
  if (&list == &s.input(1)) s.decline("its indices are a plain list already");
  return {in_shape(s, s("Gather", {x, list}, {{"axis", axis}}), sizes_of(s, own_result(s)))};
}

Operands gather_by_slices(Sketch& s) {
  Value& x = s.input(0);
  const int64_t axis = s.axis(x, s.attributes.get<int64_t>("axis", 0));
  Ints positions = s.content(s.input(1)).ints();
  for (int64_t& position : positions) position = normalize_index(position, s.size(x, axis));
  return {in_shape(s, sliced_at(s, x, axis, positions), sizes_of(s, own_result(s)))};
}

/// Many importers read a negative axis wrongly.
Operands with_axes_from_front(Sketch& s) {
  const int64_t rank = s.rank(s.original.is("Unsqueeze") ? own_result(s) : s.input(0));
  Attributes attributes = s.attributes;
  Operands inputs = own_inputs(s);
  bool has_changed = false;
  const auto counted_from_front = [&](Ints axes) {
    for (int64_t& axis : axes) {
      has_changed = has_changed || axis < 0;
      if (axis < 0) axis += rank;
    }
    return axes;
  };
  if (const auto axis = s.attributes.optional<int64_t>("axis"))
    attributes.set({"axis", counted_from_front({*axis})[0]});
  if (const auto axes = s.attributes.optional<Ints>("axes")) attributes.set({"axes", counted_from_front(*axes)});
  if (s.original.op().type.starts_with("Reduce") && s.optional_input(1)) {
    inputs[1] = s.ints(counted_from_front(s.content(s.input(1)).ints()));
  }
  if (!has_changed) s.decline("it counts no axis from the end");
  return same_op_on(s, inputs, attributes);
}

}  // namespace

Spellings movement_spellings() {
  return {
      {"ArgMax ArgMin Concat Gather GatherElements LogSoftmax ReduceL1 ReduceL2 ReduceMax ReduceMean ReduceMin "
       "ReduceProd ReduceSum ReduceSumSquare ScatterElements Softmax Split TopK Unsqueeze",
       "its axes are counted from the front", with_axes_from_front},
      {"Flatten Reshape Squeeze Unsqueeze", "written as a Reshape to a constant shape", as_plain_reshape},
      {"Pad Resize Slice Tile Upsample", "written as plain Slices", axis_by_axis<sliced_at>},
      {"Pad Resize Slice Tile Upsample", "written as Gathers", axis_by_axis<taken_at>},
      {"Pad", "written as Concats", pad_by_concat},
      {"Concat", "reshaped to 2-D", concat_of_matrices},
      {"Concat", "written as Pads and Add", concat_by_pads},
      {"Transpose", "written as Transposes of four axes", transpose_in_steps},
      {"Expand", "written as Concats", expand_by_copies},
      {"Expand", "written as a product with ones", expand_by_product},
      {"Reshape Unsqueeze", "written as a product with ones", scalar_by_product},
      {"Reshape", "written as a Squeeze", scalar_by_squeeze},
      {"Gather", "its indices are a plain list now", gather_by_list},
      {"Gather", "written as Slices", gather_by_slices},
  };
}

}  // namespace onnxfix
