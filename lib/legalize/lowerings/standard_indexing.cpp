// Ops that move or count elements, for the opsets that lack them.

#include "ir/cast.h"
#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

using enum DataType;

Operands trilu(Sketch& s) {
  Value& x = s.input(0);
  Value& diagonals = s("Sub", {positions_along(s, x, -1), positions_along(s, x, -2)});
  Value& k = s.optional_input(1) ? s.input(1) : s.scalar(int64, 0);
  Value& dropped = folded(s, s(s.attributes.flag("upper", true) ? "Less" : "Greater", {diagonals, k}));
  if (s.element(x) == boolean) return {s("And", {x, s("Not", {dropped})})};
  return {s("Where", {dropped, s.constant(Tensor(s.element(x), {})), x})};
}

/// The positions of that many ones, scaled and shifted.
Operands range(Sketch& s) {
  Value &start = s.input(0), &delta = s.input(2);
  Value& steps = s("Div", {s.cast(s("Sub", {s.input(1), start}), float64), s.cast(delta, float64)});
  Value& whole = s.cast(steps, int64);
  Value& rounded_up = s("Add", {whole, s.cast(s("Greater", {steps, s.cast(whole, float64)}), int64)});
  Value& count = s("Mul", {rounded_up, s.cast(s("Greater", {steps, s.scalar(float64, 0)}), int64)});
  const auto positions = [&]() -> Value& {
    if (const auto known = s.analysis().ints(&count)) return s.ints(counting(0, known->at(0)));
    Value& ones =
        s("ConstantOfShape", {s("Reshape", {count, s.ints({1})})}, {{"value", Literal::of(Tensor::list(Floats{1}))}});
    return s("Squeeze", {s("NonZero", {ones})}, {{"axes", Ints{0}}});
  };
  return {s("Add", {s("Mul", {s.cast(positions(), s.element(start)), delta}), start})};
}

Operands constant_of_shape(Sketch& s) {
  const LiteralRef value = s.attributes.get<LiteralRef>("value", Literal::of(Tensor::scalar(0.0F)));
  return {s("Expand", {s.constant(value->load().reshaped({})), s.input(0)})};
}

Operands expand(Sketch& s) {
  Value& x = s.input(0);
  Value& ones =
      s("Tile", {s.constant(cast(Tensor::of<float>(Shape(s.size(s.input(1), 0), 1), {1}), s.element(x))), s.input(1)});
  return {s(s.element(x) == boolean ? "And" : "Mul", {x, ones})};
}

/// Each round combines every element with the one that is twice as far back as in the round before.
Operands cumulative(Sketch& s) {
  const bool is_sum = s.original.is("CumSum");
  Value* x = &s.input(0);
  const int64_t axis = s.axis(*x, s.content(s.input(1)).only_int());
  const int64_t length = s.analysis().type(*x).size(axis).value_or(slice_end);
  if (s.attributes.flag("reverse")) x = &reversed(s, *x, axis);
  if (s.attributes.flag("exclusive")) {
    Value& neutral = s("Expand", {s.like(s.input(0), is_sum ? 0 : 1), s("Shape", {slice_of(s, *x, axis, 0, 1)})});
    x = &concatenated(s, {neutral, slice_of(s, *x, axis, 0, -1)}, axis);
  }
  for (int64_t reach = 1; reach < std::min(length, slice_end); reach *= 2) {
    Value& combined =
        s(is_sum ? "Add" : "Mul", {slice_of(s, *x, axis, reach, slice_end), slice_of(s, *x, axis, 0, -reach)});
    x = &concatenated(s, {slice_of(s, *x, axis, 0, reach), combined}, axis);
  }
  if (s.attributes.flag("reverse")) x = &reversed(s, *x, axis);
  return {x};
}

Value& flat_position(Sketch& s, Value& x, const Operands& indices) {
  Value* flat = indices.at(0).value;
  for (size_t axis = 1; axis < indices.size(); ++axis) {
    flat = &s("Add", {s("Mul", {flat, length_of(s, x, static_cast<int64_t>(axis))}), indices[axis]});
  }
  return *flat;
}

/// Gathers from `x` by one tensor of indices for each of its first axes.
Value& gather_at(Sketch& s, Value& x, const Operands& indices) {
  Value& flat = flat_position(s, x, indices);
  Operands shape{s.ints({-1})};
  if (std::ssize(indices) < s.rank(x))
    shape.emplace_back(slice_of(s, s("Shape", {x}), 0, std::ssize(indices), slice_end));
  return s("Gather", {reshaped_exactly(s, x, concatenated(s, shape, 0)), flat});
}

Operands gather_elements(Sketch& s) {
  Value &x = s.input(0), &picks = s.input(1);
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", 0), s.rank(x));
  Operands indices;
  for (int64_t i = 0; i < s.rank(x); ++i) indices.emplace_back(positions_along(s, picks, i));
  indices[axis] = s.cast(from_front(s, picks, x, axis), int64);
  return {gather_at(s, x, indices)};
}

/// An index may count from the end, so each class answers to two numbers.
Operands one_hot(Sketch& s) {
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", -1), s.rank(s.input(0)) + 1);
  Value& indices = with_new_axis(s, s.cast(s.input(0), int64), axis);
  Value& depth = folded(s, s("Reshape", {s.cast(s.input(1), int64), s.ints({})}));
  Ints along_axis(static_cast<size_t>(s.rank(indices)), 1);
  along_axis[axis] = -1;
  Value& classes = precomputed(s, reshaped(s, count_to(s, depth), along_axis));
  Value& from_end = precomputed(s, s("Sub", {classes, depth}));
  Value& is_on = s("Or", {s("Equal", {indices, classes}), s("Equal", {indices, from_end})});
  const auto value = [&](int64_t index) { return &folded(s, slice_of(s, s.input(2), 0, index, index + 1)); };
  return {s("Where", {is_on, value(1), value(0)})};
}

/// For GatherND and ScatterND: one tensor of indices for each of the first axes of the data.
Operands unzipped_indices(Sketch& s) {
  Value &x = s.input(0), &tuples = s.input(1);
  const auto batch_dims = s.attributes.get<int64_t>("batch_dims", 0);
  const int64_t width = s.size(tuples, -1);
  require(batch_dims >= 0 && width > 0 && batch_dims <= s.rank(x) - width, "its indices don't fit its data");
  const auto column = [&](int64_t i) -> Value& {
    return s("Gather", {tuples, s.constant(Tensor::scalar(i))}, {{"axis", s.rank(tuples) - 1}});
  };
  Operands indices;
  for (int64_t i = 0; i < batch_dims; ++i) indices.emplace_back(positions_along(s, column(0), i));
  for (int64_t i = 0; i < width; ++i) indices.emplace_back(from_front(s, column(i), x, batch_dims + i));
  return indices;
}

Operands gather_nd(Sketch& s) { return {gather_at(s, s.input(0), unzipped_indices(s))}; }

/// Seen as a matrix, the data gets whole rows written.
Operands scatter_nd(Sketch& s) {
  Value& x = s.input(0);
  const Operands indices = unzipped_indices(s);
  Value& rows = s("Flatten", {x}, {{"axis", std::ssize(indices)}});
  Value& updates = s("Flatten", {s.input(2)}, {{"axis", s.rank(s.input(1)) - 1}});
  Value& column = s("Reshape", {flat_position(s, x, indices), s.ints({-1, 1})});
  Value& y = s("ScatterElements", {rows, s("Expand", {column, s("Shape", {updates})}), updates}, s.attributes);
  return {reshaped_like(s, y, x)};
}

Operands tensor_scatter(Sketch& s) {
  Value &cache = s.input(0), &update = s.input(1);
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", -2), s.rank(cache));
  Value* positions = &positions_along(s, update, axis);
  if (s.optional_input(2)) {
    positions = &s("Add", {positions, s("Unsqueeze", {s.input(2)}, {{"axes", counting(1, s.rank(cache))}})});
  }
  if (s.attributes.get<std::string>("mode", "linear") == "circular") {
    positions = &s("Mod", {positions, length_of(s, cache, axis)});
  }
  return {s("ScatterElements", {cache, s("Expand", {positions, s("Shape", {update})}), update}, {{"axis", axis}})};
}

Operands wrapping_pad(Sketch& s) {
  if (s.attributes.get<std::string>("mode", "") != "wrap") s.decline("only the mode 'wrap' can be written otherwise");
  Value* x = &s.input(0);
  const Ints axes = s.optional_input(3) ? s.content(s.input(3)).ints() : counting(0, s.rank(*x));
  const auto pad = [&](size_t i) -> Value& {
    return s("Gather", {s.input(1), s.scalar(int64, static_cast<double>(i))});
  };
  for (size_t i = 0; i < axes.size(); ++i) {
    Value &before = pad(i), &after = pad(axes.size() + i);
    if (s.analysis().ints(&before) == Ints{0} && s.analysis().ints(&after) == Ints{0}) continue;
    const int64_t axis = s.axis(s.input(0), axes[i]);
    Value& length = length_of(s, s.input(0), axis);
    Value& positions = s("Range", {s("Neg", {before}), s("Add", {length, after}), s.scalar(int64, 1)});
    x = &s("Gather", {x, s("Mod", {positions, length})}, {{"axis", axis}});
  }
  return {x};
}

Operands split_by_slices(Sketch& s) {
  Value& x = s.input(0);
  const int64_t axis = s.axis(x, s.attributes.get<int64_t>("axis", 0));
  const int64_t parts = std::ssize(s.original.outputs());
  Value* sizes = s.attributes.has("split") ? &s.ints(s.attributes.get<Ints>("split")) : s.optional_input(1);
  Value& even = s("Div", {s("Add", {length_of(s, x, axis), s.ints({parts - 1})}), s.ints({parts})});
  Operands slices;
  Value* start = &s.ints({0});
  for (int64_t i = 0; i < parts; ++i) {
    Value& end = s("Add", {start, sizes ? slice_of(s, *sizes, 0, i, i + 1) : even});
    slices.emplace_back(s("Slice", {x, std::exchange(start, &end), end, s.ints({axis})}));
  }
  return slices;
}

Operands depth_to_space(Sketch& s) {
  Value& x = s.input(0);
  const auto block = s.attributes.get<int64_t>("blocksize");
  require(block > 0 && block < slice_end, "its blocksize is {}", block);
  const int64_t channels = s.size(x, 1) / (block * block), height = s.size(x, 2), width = s.size(x, 3);
  const bool channels_first = s.attributes.get<std::string>("mode", "DCR") == "CRD";
  const Ints split = channels_first ? Ints{-1, channels, block, block, height, width}
                                    : Ints{-1, block, block, channels, height, width};
  const Ints order = channels_first ? Ints{0, 1, 4, 2, 5, 3} : Ints{0, 3, 4, 1, 5, 2};
  return {in_shape(s, transposed(s, in_shape(s, x, split), order), {-1, channels, height * block, width * block})};
}

Operands space_to_depth(Sketch& s) {
  Value& x = s.input(0);
  const auto block = s.attributes.get<int64_t>("blocksize");
  require(block > 0 && block < slice_end, "its blocksize is {}", block);
  if (s.attributes.get<std::string>("mode", "DCR") != "DCR") s.decline("its mode isn't DCR");
  const int64_t channels = s.size(x, 1), height = s.size(x, 2) / block, width = s.size(x, 3) / block;
  Value& blocks = transposed(s, in_shape(s, x, {-1, channels, height, block, width, block}), {0, 3, 5, 1, 2, 4});
  return {in_shape(s, blocks, {-1, channels * block * block, height, width})};
}

/// From opset 18 on, these also take what isn't optional.
bool is_optional(Sketch& s) {
  const Type::Kind kind = s.analysis().type(s.input(0)).kind;
  return kind == Type::Kind::optional || kind == Type::Kind::unknown;
}

Operands optional_has_element(Sketch& s) {
  if (s.optional_input(0) && is_optional(s)) s.decline("its input is an optional");
  return {s.scalar(boolean, s.optional_input(0) ? 1 : 0)};
}

Operands optional_get_element(Sketch& s) {
  if (is_optional(s)) s.decline("its input is an optional");
  return {s.input(0)};
}

}  // namespace

Lowerings standard_indexing_lowerings() {
  return {
      {"ConstantOfShape", constant_of_shape},
      {"CumProd", cumulative},
      {"CumSum", cumulative},
      {"DepthToSpace", depth_to_space},
      {"Expand", expand},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"OneHot", one_hot},
      {"OptionalGetElement", optional_get_element},
      {"OptionalHasElement", optional_has_element},
      {"Pad", wrapping_pad},
      {"Range", range},
      {"ScatterND", scatter_nd},
      {"SpaceToDepth", space_to_depth},
      {"Split", split_by_slices},
      {"TensorScatter", tensor_scatter},
      {"Trilu", trilu},
  };
}

}  // namespace onnxfix
