#include "legalize/difference_rewrites.h"

#include <cmath>
#include <ranges>

#include "legalize/pool_window.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Replaces each scale of a Resize or an Upsample by `changed(length, scale)`, unless it is whole.
void change_fractional_scales(Form& form, Sketch& s, const std::function<float(float, float)>& changed) {
  if (form.optional_input(3) && s.size(form.input(3), 0) > 0) s.decline("it has no scales");
  const size_t input = form.optional_input(2) ? 2 : 1;
  Floats scales(std::from_range, s.content(form.input(input)).doubles());
  const Ints axes = form.attributes.get<Ints>("axes", counting(0, std::ssize(scales)));
  for (const auto [axis, scale] : std::views::zip(axes, scales)) {
    if (scale != std::floor(scale)) scale = changed(static_cast<float>(s.size(form.input(0), axis)), scale);
  }
  form.set_input(input, s.constant(Tensor::list(scales)));
}

}  // namespace

/// The causal mask is spelled out, and hides nothing from a single query.
void unmask_single_query(Form& form, Sketch& s) {
  form.attributes.erase("is_causal");
  Value& queries = form.input(0);
  if (s.analysis().type(queries).size(-2) == 1) return;
  Value* past = form.optional_input(4) ? &length_of(s, form.input(4), 2) : nullptr;
  Value& length = length_of(s, queries, -2);
  Value& keys = count_to(s, plus(s, length_of(s, form.input(1), -2), past));
  Value& ahead = s("Greater", {keys, unsqueezed(s, plus(s, count_to(s, length), past), {1})});
  Value& hidden = s("And", {ahead, s("Greater", {length, s.scalar(int64, 1)})});
  Value* mask = form.optional_input(3);
  if (mask && s.element(*mask) == boolean) {
    form.set_input(3, s("And", {mask, s("Not", {hidden})}));
  } else {
    Value& like = mask ? *mask : queries;
    form.set_input(3, plus(s, s("Where", {hidden, s.like(like, -HUGE_VAL), s.like(like, 0)}), mask));
  }
}

/// The cells that `ceil_mode` adds become padding, which counts in every version.
void count_cells_beyond_pads(Form& form, Sketch& s) {
  if (form.attributes.flag("channels_last")) s.decline("its channels come last");
  PoolWindow(s, form.input(0), form.attributes).round_down(form.attributes);
}

/// A scale of 1.5 takes a length of 5 to 7, and so does 1.4, which leaves no fraction.
void scale_to_whole_lengths(Form& form, Sketch& s) {
  if (form.attributes.flag("antialias")) s.decline("its filter depends on the scale");
  const bool is_nearest = form.attributes.get<std::string>("mode", "nearest") == "nearest";
  change_fractional_scales(form, s, [&](float length, float scale) {
    const float whole = std::floor(length * scale);
    float exact = whole / length;
    if (exact * length < whole) exact = std::nextafter(exact, HUGE_VALF);
    // The last bit doesn't matter to an interpolation, but it can tip the choice of a cell.
    if (is_nearest && exact * length != whole) s.decline("no scale takes {} to just {}", length, whole);
    return exact;
  });
}

void copy_instead_of_resizing(Form& form, Sketch& s) {
  change_fractional_scales(form, s,
                           [](float length, float scale) { return std::floor(length * scale) == length ? 1 : scale; });
}

Operands reduce_by_halves(Sketch& s) {
  Value& x = s.input(0);
  const auto reduced = [&](Value& half, bool keeps_dims) -> Value& {
    Operands inputs(s.inputs().begin(), s.inputs().end());
    inputs[0] = s.cast(half, int32);
    Attributes attributes = s.attributes;
    if (keeps_dims) attributes.set({"keepdims", 1});
    return s.cast(s(s.original.op(), inputs, attributes), int64);
  };
  Value &base = s.scalar(int64, 0x1p32), &middle = s.scalar(int64, 0x1p31);
  Value& low = s("Mod", {x, base});
  Value& high = s("Div", {s("Sub", {x, low}), base});
  Value& loser = s.scalar(int64, s.original.is("ReduceMax") ? 0 : 0x1p32 - 1);
  Value& candidates = s("Where", {s("Equal", {high, reduced(high, true)}), low, loser});
  // The low halves have no sign, so they are shifted into the range of int32 and back.
  Value& best_low = s("Add", {reduced(s("Sub", {candidates, middle}), false), middle});
  return {s("Add", {s("Mul", {reduced(high, false), base}), best_low})};
}

}  // namespace onnxfix
