// Changes in pools, normalizations, Dropout and the sampling ops.

#include "legalize/idioms.h"
#include "legalize/pool_window.h"
#include "legalize/version_change.h"

namespace onnxfix {
namespace {

using enum DataType;

bool counts_padding(const Form& form) { return form.attributes.flag("count_include_pad"); }

/// More padding at the end gives the same windows.
void pool_without_ceil_mode(Form& form, Sketch& s) {
  if (!form.attributes.flag("ceil_mode")) return;
  const PoolWindow window(s, form.input(0), form.attributes);
  if (counts_padding(form) && window.pads_for_floor != window.pads) {
    s.decline("it takes no ceil_mode at opset {}", s.opset());
  }
  window.round_down(form.attributes);
}

/// Runtimes never made a window that starts in the padding, but before opset 22 shape inference counts it.
void pool_without_empty_window(Form& form, Sketch& s) {
  const auto dims = s.analysis().type(form.input(0)).dims;
  if (!form.attributes.flag("ceil_mode") || !dims || dims->size() < 3) return;
  if (!std::ranges::all_of(std::span(*dims).subspan(2), [](const Dim& dim) { return dim.size.has_value(); })) return;
  const PoolWindow window(s, form.input(0), form.attributes);
  if (window.drops_one && (!counts_padding(form) || window.pads_for_floor == window.pads))
    window.round_down(form.attributes);
}

/// `spatial` = 0 gives each element of a sample its own parameters, which is one channel each.
void batch_normalization_by_channel(Form& form, Sketch& s) {
  if (form.take<int64_t>("spatial", 1) || s.rank(form.input(1)) <= 1) return;
  if (form.output_count > 1) s.decline("it computes statistics for each element");
  Value& x = form.input(0);
  form.set_input(0, s("Flatten", {x}));
  for (size_t i = 1; i < form.inputs.size(); ++i) form.set_input(i, s("Reshape", {form.input(i), s.ints({-1})}));
  form.then(0, [&s, &x](Value& y) -> Value& { return reshaped_like(s, y, x); });
}

/// More outputs than one meant training.
void batch_normalization_up(Form& form, Sketch& s) {
  const auto statistics = s.original.outputs().subspan(std::min<size_t>(1, form.output_count));
  if (form.output_count == 1 || std::ranges::count(statistics, nullptr) == std::ssize(statistics)) {
    form.output_count = 1;
  } else {
    form.set("training_mode", 1);
    form.output_count = std::max<size_t>(form.output_count, 3);
  }
}

void batch_normalization_down(Form& form, Sketch&) {
  if (form.take<int64_t>("training_mode", 0)) form.output_count = 5;
}

/// The mask had the type of the data, and is boolean now.
template <bool up>
void dropout_mask(Form& form, Sketch& s) {
  if (!s.wants(1)) {
    form.output_count = 1;
    return;
  }
  form.then(1,
            [&s, type = up ? s.element(form.input(0)) : boolean](Value& mask) -> Value& { return s.cast(mask, type); });
}

void dropout_in_inference(Form& form, Sketch& s) {
  const auto is_zero = [&](size_t index) {
    const auto constant = form.optional_input(index) ? s.analysis().constant(form.input(index)) : std::nullopt;
    return constant && constant->only_double() == 0;
  };
  if (form.optional_input(2) && !is_zero(2) && !is_zero(1)) s.decline("it has no training mode at opset {}", s.opset());
  form.inputs.resize(1);
  if (!s.wants(1)) return;
  // Runtimes fill the older mask with zeros, or not at all.
  Value& x = form.input(0);
  form.then(1, [&s, &x](Value&) -> Value& { return s("Not", {s("Less", {x, x})}); });
}

void roi_align_up(Form& form, Sketch&) { form.set("coordinate_transformation_mode", "output_half_pixel"); }

void roi_align_down(Form& form, Sketch& s) {
  if (form.take<std::string>("coordinate_transformation_mode", "half_pixel") == "output_half_pixel") return;
  s.decline("it has no half_pixel coordinates at opset {}", s.opset());
}

void grid_sample_up(Form& form, Sketch&) {
  const auto mode = form.attributes.get<std::string>("mode", "bilinear");
  form.set("mode", mode.starts_with("bi") ? mode.substr(2) : mode);
}

void grid_sample_down(Form& form, Sketch& s) {
  const int64_t rank = s.analysis().type(form.input(0)).rank().value_or(4);
  if (rank != 4) s.decline("it takes only images at opset {}", s.opset());
  const auto mode = form.attributes.get<std::string>("mode", "linear");
  form.set("mode", mode == "nearest" ? mode : "bi" + mode);
}

/// Its parameters were per group, and are per channel now.
void group_normalization_up(Form& form, Sketch& s) {
  const auto groups = form.attributes.get<int64_t>("num_groups");
  const int64_t channels = s.size(form.input(0), 1);
  require(groups > 0 && channels % groups == 0, "{} channels don't make {} groups", channels, groups);
  if (s.analysis().type(form.input(1)).size(0) == channels) return;
  Ints group_of = counting(0, channels);
  for (int64_t& channel : group_of) channel /= channels / groups;
  for (const size_t i : {1, 2}) form.set_input(i, s("Gather", {form.input(i), s.ints(group_of)}));
}

void decline_experimental(Form&, Sketch& s) { s.decline("the experimental op of this name is another one"); }

/// Its keys, values and default may be tensors now.
void tensors_as_lists(Form& form, Sketch& s) {
  for (const std::string stem : {"keys", "values", "default"}) {
    const LiteralRef literal = form.take<LiteralRef>(stem + "_tensor", nullptr);
    if (!literal) continue;
    const Tensor tensor = literal->load();
    const auto store = [&](std::string_view type, const auto& list) {
      require(!list.empty(), "its {}_tensor is empty", stem);
      if (stem == "default") return form.set(fmt::format("default_{}", type), list.front());
      form.set(fmt::format("{}_{}s", stem, type), list);
    };
    switch (tensor.type()) {
      case int64: store("int64", tensor.ints()); break;
      case float32: store("float", Floats(std::from_range, tensor.values<float>())); break;
      case string: store("string", Strings(std::from_range, tensor.values<std::string>())); break;
      default: s.decline("it takes no {} {} before version 4", tensor.type(), stem);
    }
  }
}

}  // namespace

VersionChanges layer_changes() {
  return {
      {{"BatchNormalization"}, 9, batch_normalization_by_channel, nullptr},
      {{"MeanVarianceNormalization"}, 9, decline_experimental, nullptr},
      {{"AveragePool", "MaxPool"}, 10, nullptr, pool_without_ceil_mode},
      {{"Dropout"}, 10, dropout_mask<true>, dropout_mask<false>},
      {{"Dropout"}, 12, nullptr, dropout_in_inference},
      {{"BatchNormalization"}, 14, batch_normalization_up, batch_normalization_down},
      {{"RoiAlign"}, 16, roi_align_up, roi_align_down},
      {{"LpPool"}, 18, nullptr, pool_without_ceil_mode},
      {{"GridSample"}, 20, grid_sample_up, grid_sample_down},
      {{"GroupNormalization"}, 21, group_normalization_up, nullptr},
      {{"AveragePool", "LpPool", "MaxPool"}, 22, nullptr, pool_without_empty_window},
      {{"ai.onnx.ml.LabelEncoder"}, 4, nullptr, tensors_as_lists},
  };
}

}  // namespace onnxfix
