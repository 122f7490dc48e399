// Upsample became Resize at opset 10, and got its many options at 11.

#include <cmath>

#include "legalize/idioms.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

using enum DataType;

constexpr size_t roi = 1, scales = 2, sizes = 3;
constexpr auto coordinates = "coordinate_transformation_mode";

bool is_used(const Form& form, size_t input, Sketch& s) {
  return form.optional_input(input) && s.analysis().type(form.input(input)).size(0) != 0;
}

/// Whether the scales are known, and all of them pass the test.
bool all_scales(const Value& value, Sketch& s, bool (*test)(double)) {
  const auto known = s.analysis().constant(value);
  return known && std::ranges::all_of(known->doubles(), test);
}

bool grows(double scale) { return scale >= 1; }
bool shrinks(double scale) { return scale <= 1; }
bool is_whole(double scale) { return scale == std::floor(scale); }
bool is_nearest(const Form& form) { return form.attributes.get<std::string>("mode", "nearest") == "nearest"; }

void upsample_to_resize(Form& form, Sketch&) { form.op = "Resize"; }

void resize_to_upsample(Form& form, Sketch& s) {
  if (!all_scales(form.input(1), s, grows)) s.decline("opset {} can only enlarge, by constant scales", s.opset());
  form.op = "Upsample";
}

/// The nearest element was the one below on an axis that grows, and the one above on an axis that shrinks.
void resize_11_up(Form& form, Sketch& s) {
  Value* factors = &form.input(1);
  Value* no_roi = s.opset() < 13 ? &s.constant(Tensor(float32, {0})) : nullptr;
  form.set(coordinates, "asymmetric");
  if (is_nearest(form)) {
    const bool only_grows = s.original.is("Upsample") || all_scales(*factors, s, grows);
    form.set("nearest_mode", only_grows ? "floor" : "ceil");
    if (!only_grows && !all_scales(*factors, s, shrinks)) {
      Value& one = s.scalar(float32, 1);
      form.set_input(0, s("Resize", {form.input(0), no_roi, folded(s, s("Min", {factors, one}))}, form.attributes));
      form.set("nearest_mode", "floor");
      factors = &folded(s, s("Max", {factors, one}));
    }
  }
  form.inputs = {&form.input(0), no_roi, factors};
}

Value& scales_for_sizes(const Form& form, Sketch& s) {
  const Value& x = form.input(0);
  Floats factors;
  for (const int64_t size : s.content(form.input(sizes)).ints()) {
    const auto from = static_cast<float>(s.size(x, std::ssize(factors)));
    const auto to = static_cast<float>(size);
    if (std::floor(to / from * from) != to) s.decline("no scale takes {} to {}", from, to);
    factors.push_back(to / from);
  }
  return s.constant(Tensor::list(factors));
}

void resize_11_down(Form& form, Sketch& s) {
  Value& factors = is_used(form, sizes, s) ? scales_for_sizes(form, s) : form.input(scales);
  const auto transformation = form.take<std::string>(coordinates, "half_pixel");
  const auto rounding = form.take<std::string>("nearest_mode", "round_prefer_floor");
  bool same = transformation == "asymmetric";
  if (is_nearest(form)) {
    same &= rounding == "floor" ? all_scales(factors, s, grows) : rounding == "ceil" && all_scales(factors, s, shrinks);
    // By a whole factor, these just repeat each element too.
    const bool centred = transformation.ends_with("half_pixel") && rounding.starts_with("round");
    same |= centred && all_scales(factors, s, is_whole);
  }
  if (!same) s.decline("it has no such {} coordinates at opset {}", transformation, s.opset());
  for (const auto* name : {"cubic_coeff_a", "exclude_outside", "extrapolation_value"}) form.attributes.erase(name);
  form.inputs = {&form.input(0), &factors};
}

/// An unused input was an empty tensor, and is a blank name now. TensorFlow's coordinates are gone.
void resize_13_up(Form& form, Sketch& s) {
  for (const size_t input : {roi, scales}) {
    if (!is_used(form, input, s)) form.set_input(input, nullptr);
  }
  if (is_used(form, sizes, s)) form.set_input(scales, nullptr);
  if (form.attributes.get<std::string>(coordinates, "") != "tf_half_pixel_for_nn") return;
  if (!is_nearest(form) || form.attributes.get<std::string>("nearest_mode", "") != "floor") {
    s.decline("it has no tf_half_pixel_for_nn coordinates at opset {}", s.opset());
  }
  form.set(coordinates, "half_pixel");
  form.set("nearest_mode", "round_prefer_ceil");
}

void resize_13_down(Form& form, Sketch& s) {
  for (const size_t input : {roi, scales}) {
    if (!form.optional_input(input)) form.set_input(input, s.constant(Tensor(float32, {0})));
  }
}

/// Sizes that keep the aspect ratio are one scale, if that rounds to the same lengths.
void scale_evenly(Form& form, const Ints& axes, bool not_larger, Sketch& s) {
  const Ints limits = s.content(form.input(sizes)).ints();
  require(limits.size() == axes.size() && !axes.empty(), "it has {} sizes for {} axes", limits.size(), axes.size());
  Floats lengths, ratios;
  for (size_t i = 0; i < axes.size(); ++i) {
    lengths.push_back(static_cast<float>(s.size(form.input(0), axes[i])));
    ratios.push_back(static_cast<float>(limits[i]) / lengths.back());
  }
  const float scale = not_larger ? std::ranges::min(ratios) : std::ranges::max(ratios);
  if (!std::ranges::all_of(lengths, [=](float n) { return std::floor(scale * n) == std::round(scale * n); })) {
    s.decline("it can't keep the aspect ratio at opset {}", s.opset());
  }
  form.set_input(scales, s.constant(Tensor::list(Floats(axes.size(), scale))));
  form.inputs.resize(sizes);
}

void resize_18_down(Form& form, Sketch& s) {
  Value& x = form.input(0);
  const auto policy = form.take<std::string>("keep_aspect_ratio_policy", "stretch");
  const bool keeps_ratio = policy != "stretch" && is_used(form, sizes, s);
  if (!keeps_ratio && !form.attributes.has("axes")) return;
  const int64_t rank = s.rank(x);
  const Ints axes = form.take<Ints>("axes", counting(0, rank));
  if (keeps_ratio) scale_evenly(form, axes, policy == "not_larger", s);

  const auto complete = [&](size_t input, Value& defaults, int64_t halves) {
    form.set_input(input, folded(s, spread(s, form.input(input), axes, defaults, rank, halves)));
  };
  if (is_used(form, roi, s)) {
    Floats whole(2 * rank, 1);
    std::fill_n(whole.begin(), rank, 0);
    complete(roi, s.cast(s.constant(Tensor::list(whole)), s.element(form.input(roi))), 2);
  }
  if (is_used(form, scales, s)) complete(scales, s.constant(Tensor::list(Floats(rank, 1))), 1);
  if (is_used(form, sizes, s)) complete(sizes, s("Shape", {x}), 1);
}

}  // namespace

VersionChanges resize_changes() {
  return {
      {{"Resize", "Upsample"}, 10, upsample_to_resize, resize_to_upsample},
      {{"Resize"}, 11, resize_11_up, resize_11_down},
      {{"Resize"}, 13, resize_13_up, resize_13_down},
      {{"Resize"}, 18, nullptr, resize_18_down},
  };
}

}  // namespace onnxfix
