// The changes up to opset 7, which replaced Caffe2's conventions with NumPy's. Models only go up through these.

#include <numeric>

#include "base/text.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

void decline_legacy(Form&, Sketch& s) { s.decline("opset {} spells it in a way that is long obsolete", s.opset()); }

/// With ones appended to its shape, so that broadcasting from the right puts its first axis at `axis` of `other`.
Value& aligned_at(Sketch& s, Value& x, int64_t axis, const Value& other) {
  const auto shape = s.analysis().type(x).static_shape();
  if (shape && element_count(*shape) == 1) return x;
  const int64_t rank = s.rank(x);
  if (rank >= s.rank(other) || axis == s.rank(other) - rank) return x;
  require(axis < s.rank(other) - rank, "'{}' doesn't fit into '{}' at axis {}", x.name, other.name, axis);
  Ints axes(static_cast<size_t>(s.rank(other) - axis - rank));
  std::ranges::iota(axes, rank);
  return s("Unsqueeze", {x}, {{"axes", axes}});
}

void broadcast_up(Form& form, Sketch& s) {
  form.attributes.erase("broadcast");
  const auto axis = form.take<int64_t>("axis", -1);
  if (axis >= 0) form.set_input(1, aligned_at(s, form.input(1), axis, form.input(0)));
}

/// A list of slopes had one for each channel.
void prelu_up(Form& form, Sketch& s) {
  Value& x = form.input(0);
  Value& slope = form.input(1);
  if (s.rank(slope) != 1 || s.rank(x) <= 2) return;
  const auto channels = s.analysis().type(x).size(1);
  if (!channels || channels == s.size(slope, 0)) form.set_input(1, aligned_at(s, slope, 1, x));
}

void cast_up(Form& form, Sketch&) {
  const auto name = form.attributes.get<std::string>("to");
  const auto type = parse_data_type(lower_case(name));
  require(type.has_value(), "'{}' is not an element type", name);
  form.set("to", static_cast<int64_t>(*type));
}

void concat_up(Form& form, Sketch&) { form.set("axis", form.attributes.get<int64_t>("axis", 1)); }
void lp_pool_up(Form& form, Sketch&) { form.set("p", form.attributes.get<int64_t>("p", 2)); }
void pad_up(Form& form, Sketch&) { form.set("pads", form.take<Ints>("paddings", {})); }
void pad_down(Form& form, Sketch&) { form.set("paddings", form.take<Ints>("pads", {})); }

/// The first version misspells its default.
void gru_up(Form& form, Sketch&) { form.set("direction", form.attributes.get<std::string>("direction", "forward")); }

void batch_normalization_to_7(Form& form, Sketch& s) {
  if (!form.take<int64_t>("is_test", 0)) return;
  // From now on, more outputs mean training.
  for (; form.output_count > 1; --form.output_count) {
    if (s.wants(form.output_count - 1)) s.decline("its statistics are read, which test mode doesn't compute");
  }
}

void dropout_up(Form& form, Sketch& s) {
  if (form.take<int64_t>("is_test", 0) || form.attributes.get<float>("ratio", 0.5F) == 0) return;
  if (s.original.opset() >= 7) return;  // Then the attribute was only left over.
  s.decline("it is in training mode (is_test is not set), which opset 7 can't express");
}

/// It repeated one axis.
void tile_up(Form& form, Sketch& s) {
  Value& x = form.input(0);
  Ints repeats(static_cast<size_t>(s.rank(x)), 1);
  const int64_t axis = s.axis(x, s.content(form.input(2)).only_int());
  require(axis >= 0 && axis < s.rank(x), "it has no axis {}", axis);
  repeats[static_cast<size_t>(axis)] = s.content(form.input(1)).only_int();
  form.inputs = {&x, &s.ints(repeats)};
}

void upsample_up(Form& form, Sketch&) {
  form.set("scales", Floats{1, 1, form.take<float>("height_scale", 1), form.take<float>("width_scale", 1)});
  if (form.attributes.get<std::string>("mode", "") == "bilinear") form.set("mode", "linear");
}

}  // namespace

VersionChanges legacy_changes() {
  return {
      {{"GlobalLpPool", "LpPool"}, 2, lp_pool_up, decline_legacy},
      {{"Pad"}, 2, pad_up, pad_down},
      {{"GRU"}, 3, gru_up, decline_legacy},
      {{"Concat"}, 4, concat_up, nullptr},
      {{"Cast"}, 6, cast_up, decline_legacy},
      {{"Tile"}, 6, tile_up, decline_legacy},
      {{"Add", "And", "Div", "Equal", "Gemm", "Greater", "Less", "Mul", "Or", "Pow", "Sub", "Xor"},
       7,
       broadcast_up,
       decline_legacy},
      {{"BatchNormalization"}, 7, batch_normalization_to_7, decline_legacy},
      {{"Dropout"}, 7, dropout_up, decline_legacy},
      {{"PRelu"}, 7, prelu_up, decline_legacy},
      {{"Upsample"}, 7, upsample_up, decline_legacy},
  };
}

}  // namespace onnxfix
