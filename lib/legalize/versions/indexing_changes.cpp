// Changes in the ops that only move elements.

#include "legalize/idioms.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

using enum DataType;

bool is_negative(int64_t number) { return number < 0; }

/// Axes could not count from the end before opset 11.
void axes_from_front(Form& form, Sketch& s) {
  const Ints axes = form.attributes.get<Ints>("axes", {});
  const bool of_output = form.op.type == "Unsqueeze" || form.op.type == "OneHot";
  const auto rank = [&] { return s.rank(form.input(0)) + (of_output ? std::max<int64_t>(std::ssize(axes), 1) : 0); };
  if (const auto axis = form.attributes.get<int64_t>("axis", 0); axis < 0) form.set("axis", axis + rank());
  if (std::ranges::none_of(axes, is_negative)) return;
  Ints counted;
  for (const int64_t axis : axes) counted.push_back(checked_axis(axis, rank()));
  form.set("axes", counted);
}

void indices_from_front(Form& form, Sketch& s) {
  form.set_input(1, from_front(s, form.input(1), form.input(0), form.attributes.get<int64_t>("axis", 0)));
}

void scatter_up(Form& form, Sketch&) { form.op = "ScatterElements"; }
void scatter_down(Form& form, Sketch&) { form.op = "Scatter"; }

/// By the standard, a negative index counts from the end only since opset 11. onnxruntime always did so, and the way up
/// therefore changes nothing.
void one_hot_down(Form& form, Sketch& s) {
  const auto known = s.analysis().ints(&form.input(0));
  if (known && std::ranges::none_of(*known, is_negative)) return;
  Value& indices = s.cast(form.input(0), int64);
  Value& depth = s("Reshape", {s.cast(form.input(1), int64), s.ints({})});
  Value& shifted = s("Add", {indices, depth});
  // An index below -depth stays there, or onnxruntime would count it from the end once more.
  Value& zero = s.scalar(int64, 0);
  Value& from_end = s("Xor", {s("Less", {indices, zero}), s("Less", {shifted, zero})});
  Value& chosen = s("Where", {from_end, shifted, indices});
  form.set_input(0, s.cast(chosen, is_unsigned(s.element(form.input(0))) ? int64 : s.element(form.input(0))));
}

void slice_axes_from_front(Form& form, Sketch& s) {
  if (!form.optional_input(3)) return;
  const Tensor axes = s.content(form.input(3));
  if (std::ranges::none_of(axes.ints(), is_negative)) return;
  Ints counted;
  for (const int64_t axis : axes.ints()) counted.push_back(s.axis(form.input(0), axis));
  form.set_input(3, folded(s, s.cast(s.ints(counted), axes.type())));
}

void slice_without_steps(Form& form, Sketch& s) {
  if (!form.optional_input(4)) return;
  const Ints steps = s.content(form.input(4)).ints();
  if (std::ranges::count(steps, 1) != std::ssize(steps)) s.decline("it takes no steps at opset {}", s.opset());
  form.inputs.pop_back();
}

void shape_without_range(Form& form, Sketch& s) {
  const auto start = form.take<int64_t>("start", 0);
  const auto end = std::min(form.take<int64_t>("end", slice_end), slice_end);
  if (start == 0 && end == slice_end) return;
  form.then(0, [&s, start, end](Value& shape) -> Value& { return slice_of(s, shape, 0, start, end); });
}

/// Without `allowzero`, a 0 copies the input's dim. Only an empty tensor can tell the difference.
void reshape_without_allowzero(Form& form, Sketch& s) {
  if (!form.take<int64_t>("allowzero", 0)) return;
  Value& shape = form.input(1);
  const auto from = s.analysis().type(form.input(0)).static_shape();
  const auto to = s.analysis().ints(&shape);
  if (to ? !std::ranges::contains(*to, 0) : from && element_count(*from) > 0) return;
  if (to) {
    // An empty input of the right shape has the right dims to copy.
    form.set_input(0, s.constant(Tensor(s.element(form.input(0)), *to)));
  } else {
    form.set_input(0, with_zeros_to_copy(s, form.input(0), shape));
  }
}

void split_up(Form& form, Sketch& s) {
  if (form.optional_input(1)) return;
  const auto parts = static_cast<int64_t>(form.output_count);
  const auto axis = form.attributes.get<int64_t>("axis", 0);
  if (s.analysis().type(form.input(0)).size(axis) > 0) {
    form.set("num_outputs", parts);
    return;
  }
  // onnxruntime refuses `num_outputs` for an axis of length 0.
  Value& sizes = s("Div", {length_of(s, form.input(0), axis), s.ints(Ints(form.output_count, parts))});
  form.set_input(1, folded(s, sizes));
}

/// With `num_outputs` the last part may be smaller. Without, the parts must be equal.
void split_down(Form& form, Sketch& s) {
  const auto parts = form.take<int64_t>("num_outputs", 0);
  if (parts <= 1 || form.optional_input(1)) return;
  require(std::cmp_equal(parts, form.output_count), "num_outputs is {}, but it has {}", parts, form.output_count);
  const auto axis = form.attributes.get<int64_t>("axis", 0);
  const auto size = s.analysis().type(form.input(0)).size(axis);
  if (size && *size % parts == 0) return;
  Value& length = length_of(s, form.input(0), axis);
  Value& chunk = s("Div", {s("Add", {length, s.ints({parts - 1})}), s.ints({parts})});
  Operands sizes(form.output_count, chunk);
  sizes.back() = s("Sub", {length, s("Mul", {chunk, s.ints({parts - 1})})});
  form.set_input(1, folded(s, concatenated(s, sizes, 0)));
}

void pad_without_axes(Form& form, Sketch& s) {
  if (!form.optional_input(3)) return;
  const int64_t rank = s.rank(form.input(0));
  const Ints axes = s.content(form.input(3)).ints();
  form.set_input(1, folded(s, spread(s, form.input(1), axes, s.ints(Ints(2 * rank)), rank, 2)));
  form.inputs.pop_back();
}

/// The mode CRD only orders the channels differently.
void depth_to_space_without_mode(Form& form, Sketch& s) {
  if (form.take<std::string>("mode", "DCR") == "DCR") return;
  const int64_t channels = s.size(form.input(0), 1);
  const auto block = form.attributes.get<int64_t>("blocksize");
  require(block > 0 && block <= channels / block, "{} channels don't make blocks of {}", channels, block);
  const int64_t depth = channels / (block * block);
  Ints order = counting(0, channels);
  for (int64_t& channel : order) channel = channel % depth * block * block + channel / depth;
  form.set_input(0, s("Gather", {form.input(0), s.ints(order)}, {{"axis", 1}}));
}

}  // namespace

VersionChanges indexing_changes() {
  return {
      {{"Slice"}, 10, nullptr, slice_without_steps},
      {{"ArgMax",       "ArgMin",          "Compress",  "Concat",     "Flatten",   "Gather",     "Hardmax",
        "LogSoftmax",   "OneHot",          "ReduceL1",  "ReduceL2",   "ReduceMax", "ReduceMean", "ReduceMin",
        "ReduceLogSum", "ReduceLogSumExp", "ReduceSum", "ReduceProd", "Softmax",   "Split",      "ReduceSumSquare",
        "Squeeze",      "ScatterElements", "TopK",      "Unsqueeze"},
       11,
       nullptr,
       axes_from_front},
      {{"Gather", "ScatterElements"}, 11, nullptr, indices_from_front},
      {{"Scatter", "ScatterElements"}, 11, scatter_up, scatter_down},
      {{"OneHot"}, 11, nullptr, one_hot_down},
      {{"Slice"}, 11, nullptr, slice_axes_from_front},
      {{"DepthToSpace"}, 11, nullptr, depth_to_space_without_mode},
      {{"Reshape"}, 14, nullptr, reshape_without_allowzero},
      {{"Shape"}, 15, nullptr, shape_without_range},
      {{"Split"}, 18, split_up, split_down},
      {{"Pad"}, 18, nullptr, pad_without_axes},
  };
}

}  // namespace onnxfix
