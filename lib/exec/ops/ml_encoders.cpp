// The ops of ai.onnx.ml that go between labels, numbers and maps.

#include <numeric>

#include "base/budget.h"
#include "exec/layout.h"
#include "exec/ml/lookup.h"
#include "exec/ml/scores.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"
#include "ir/cast.h"
#include "ir/map.h"

namespace onnxfix {
namespace {

using namespace ml;

Tensor encode_labels(const Call& call, const Tensor& keys, const Tensor& values) {
  const Attributes& attributes = call.attributes;
  const Tensor fallback = [&] {
    if (const Tensor given = list_attribute(attributes, {"default_tensor"}); given.size() > 0) return given;
    if (values.type() == DataType::string)
      return Tensor::list(Strings{attributes.get<std::string>("default_string", "_Unused")});
    return is_float(values.type()) ? Tensor::scalar(attributes.get<float>("default_float", -0.0F))
                                   : Tensor::scalar(attributes.get<int64_t>("default_int64", -1));
  }();
  return look_up(call[0], keys, values, fallback);
}

/// From strings to integers or back, whichever the input is.
Tensor encode_either_way(const Call& call, const Strings& strings, const Ints& integers) {
  return call[0].type() == DataType::string ? encode_labels(call, Tensor::list(strings), Tensor::list(integers))
                                            : encode_labels(call, Tensor::list(integers), Tensor::list(strings));
}

Outputs category_mapper(const Call& call) {
  return encode_either_way(call, call.attributes.get<Strings>("cats_strings"),
                           call.attributes.get<Ints>("cats_int64s"));
}

Outputs label_encoder_by_position(const Call& call) {
  const auto classes = call.attributes.get<Strings>("classes_strings");
  return encode_either_way(call, classes, axis_range(0, std::ssize(classes)));
}

Outputs label_encoder(const Call& call) {
  const Tensor values =
      list_attribute(call.attributes, {"values_strings", "values_int64s", "values_floats", "values_tensor"});
  require(values.size() > 0, "it has no values");
  return encode_labels(
      call, list_attribute(call.attributes, {"keys_strings", "keys_int64s", "keys_floats", "keys_tensor"}), values);
}

Outputs one_hot_encoder(const Call& call) {
  const Tensor categories = list_attribute(call.attributes, {"cats_strings", "cats_int64s"});
  require(categories.size() > 0, "it has no categories");
  const Tensor positions =
      positions_among(categories, is_float(call[0].type()) ? cast(call[0], DataType::int64) : call[0]);
  const bool allows_unknown = call.attributes.flag("zeros", true);
  Tensor rows(DataType::float32, {positions.size(), categories.size()});
  for (int64_t i = 0; const int64_t position : positions.values<int64_t>()) {
    require(position < categories.size() || allows_unknown, "element {} is in no category", i);
    if (position < categories.size()) mutable_row<float>(rows, i)[static_cast<size_t>(position)] = 1;
    ++i;
  }
  Shape shape = positions.shape();
  shape.push_back(categories.size());
  return rows.reshaped(shape);
}

Outputs zip_map(const Call& call) {
  const Tensor labels = class_labels(call.attributes);
  const Tensor scores = as_examples(call[0]);
  require(scores.dim(1) == labels.size(), "it has {} labels", labels.size());
  const Tensor order = Tensor::list(key_order(labels));
  const Tensor keys = take(labels, 0, order);
  const Tensor ordered = take(scores, 1, order);
  constexpr size_t bytes_per_map = 400;
  const MemoryClaim room(static_cast<size_t>(scores.dim(0)) * bytes_per_map);
  Sequence maps;
  for (int64_t i = 0; i < scores.dim(0); ++i) maps.items.emplace_back(Map{keys, select(ordered, 0, i)});
  return {Datum(std::move(maps))};
}

Outputs dict_vectorizer(const Call& call) {
  const Map& map = call.datum(0).map();
  const Tensor vocabulary = list_attribute(call.attributes, {"string_vocabulary", "int64_vocabulary"});
  return unsqueeze(look_up(vocabulary, map.keys, map.values, Tensor(map.values.type(), {})), 0);
}

Outputs cast_map(const Call& call) {
  const Map& map = call.datum(0).map();
  const auto type = choice<DataType>(
      call.attributes, "cast_to",
      {{"TO_FLOAT", DataType::float32}, {"TO_STRING", DataType::string}, {"TO_INT64", DataType::int64}});
  const Tensor values = cast(map.values, type);
  if (choice<bool>(call.attributes, "map_form", {{"DENSE", true}, {"SPARSE", false}})) return unsqueeze(values, 0);
  Tensor positions = Tensor::uninitialized(DataType::int64, {1, call.attributes.get<int64_t>("max_map", 1)});
  std::ranges::iota(positions.mutable_values<int64_t>(), 0);
  return look_up(positions, map.keys, values, Tensor::scalar(0.0F));
}

}  // namespace

KernelTable ml_encoders_kernels() {
  return {
      {"ai.onnx.ml.CastMap", 1, cast_map},
      {"ai.onnx.ml.CategoryMapper", 1, category_mapper},
      {"ai.onnx.ml.DictVectorizer", 1, dict_vectorizer},
      {"ai.onnx.ml.LabelEncoder", 1, label_encoder_by_position},
      {"ai.onnx.ml.LabelEncoder", 2, label_encoder},
      {"ai.onnx.ml.OneHotEncoder", 1, one_hot_encoder},
      {"ai.onnx.ml.ZipMap", 1, zip_map},
  };
}

}  // namespace onnxfix
