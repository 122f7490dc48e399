// Ops that work along some axes, rearranged to work along the rows of a matrix. Every runtime has that form.

#include "legalize/known_sizes.h"
#include "legalize/same_op.h"
#include "legalize/spellings.h"

namespace onnxfix {
namespace {

/// An input with the axes that the node works along moved to the end.
struct RowView {
  RowView(Sketch& s, Ints axes) : shape(full_shape_of(s, s.input(0))) {
    const int64_t rank = std::ssize(shape);
    for (int64_t& axis : axes) axis = checked_axis(axis, rank);
    order = counting(0, rank);
    const auto worked =
        std::ranges::stable_partition(order, [&](int64_t axis) { return !std::ranges::contains(axes, axis); });
    for (const int64_t axis : worked) width *= shape[axis];
  }

  Value& matrix(Sketch& s) const {
    if (std::ranges::is_sorted(order)) return in_shape(s, s.input(0), {-1, width});
    return in_shape(s, transposed(s, s.input(0), order), {-1, width});
  }

  Shape shape;
  Ints order;
  int64_t width = 1;
};

Ints reduced_axes(Sketch& s) {
  if (s.original.is_any_of({"ArgMax", "ArgMin"})) return {s.attributes.get<int64_t>("axis", 0)};
  const Ints axes = s.optional_input(1) ? s.content(s.input(1)).ints() : s.attributes.get<Ints>("axes", {});
  if (axes.empty() && s.attributes.flag("noop_with_empty_axes")) s.decline("it reduces nothing");
  return axes.empty() ? counting(0, s.rank(s.input(0))) : axes;
}

Operands reduction_of_rows(Sketch& s) {
  Value& matrix = RowView(s, reduced_axes(s)).matrix(s);
  const bool is_plain = &matrix == &s.input(0) && s.attributes.flag("keepdims", true);
  if (is_plain) s.decline("it works on rows already");
  Attributes attributes = s.attributes;
  attributes.set({"keepdims", 1});
  if (s.original.is_any_of({"ArgMax", "ArgMin"})) {
    attributes.set({"axis", 1});
  } else {
    attributes.set({"axes", Ints{1}});
  }
  return {in_shape(s, s(s.original.op(), {matrix}, attributes), full_shape_of(s, own_result(s)))};
}

Operands mean_by_sum(Sketch& s) {
  if (!is_float(s.element(s.input(0)))) s.decline("its input is no float");
  int64_t count = 1;
  for (const int64_t axis : reduced_axes(s)) count *= s.size(s.input(0), axis);
  Value& sums = reduced_alike(s, "ReduceSum", widened(s, s.input(0)), s.attributes.flag("keepdims", true));
  return {narrowed_like(s, s("Div", {sums, s.like(sums, static_cast<double>(count))}), s.input(0))};
}

Operands least_by_largest(Sketch& s) {
  if (!is_float(s.element(s.input(0)))) s.decline("its input is no float");
  Operands inputs = own_inputs(s);
  inputs[0] = s("Neg", {s.input(0)});
  if (s.original.is("ArgMin")) return {s("ArgMax", inputs, s.attributes)};
  return {s("Neg", {s("ReduceMax", inputs, s.attributes)})};
}

Operands softmax_of_rows(Sketch& s) {
  const int64_t rank = s.rank(s.input(0));
  const bool takes_later_axes = s.original.opset() < 13;
  const int64_t axis = checked_axis(s.attributes.get<int64_t>("axis", takes_later_axes ? 1 : -1), rank);
  const RowView view(s, counting(axis, takes_later_axes ? rank : axis + 1));
  if (rank == 2 && axis == 1) s.decline("it works on rows already");
  Shape moved;
  Ints way_back(view.order.size());
  for (const int64_t source : view.order) {
    way_back[source] = std::ssize(moved);
    moved.push_back(view.shape[source]);
  }
  Value& y = in_shape(s, s(s.original.op(), {view.matrix(s)}, {{"axis", 1}}), moved);
  if (std::ranges::is_sorted(way_back)) return {y};
  return {transposed(s, y, way_back)};
}

}  // namespace

Spellings reduction_spellings() {
  return {
      {"ArgMax ArgMin ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum", "reshaped to 2-D", reduction_of_rows},
      {"Hardmax LogSoftmax Softmax", "reshaped to 2-D", softmax_of_rows},
      {"ArgMin ReduceMin", "written on the negated numbers", least_by_largest},
      {"ReduceMean", "written as a ReduceSum", mean_by_sum},
  };
}

}  // namespace onnxfix
