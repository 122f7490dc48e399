// The ops of ai.onnx.ml that pick, scale and fill in numeric features.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/ml/scores.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"
#include "exec/scalar.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using namespace ml;
using FeatureTypes = TypeList<float, double, int32_t, int64_t>;

/// One number for all features or one for each, in a shape that broadcasts to x and leaves its shape alone.
Tensor per_feature(const Tensor& list, const Tensor& x) {
  if (list.size() == 1) return list.reshaped({});
  require(list.size() == x.dim(-1), "it has {} numbers for {} features", list.size(), x.dim(-1));
  return list;
}

Outputs array_feature_extractor(const Call& call) {
  const Tensor& x = call[0];
  return take(x.rank() == 1 ? unsqueeze(x, 0) : x, -1, call[1].reshaped({call[1].size()}));
}

Outputs binarizer(const Call& call) {
  const double threshold = call.attributes.get<float>("threshold", 0);
  return cast(map_elements<double>(cast(call[0], DataType::float64), [&](double x) { return x > threshold; }),
              call[0].type());
}

Outputs feature_vectorizer(const Call& call) {
  const auto widths = call.attributes.get<Ints>("inputdimensions");
  require(widths.size() == call.inputs.size(), "it has {} input dimensions", widths.size());
  std::vector<Tensor> parts;
  for (size_t i = 0; i < widths.size(); ++i) {
    const Tensor x = cast(call[i].rank() < 2 ? unsqueeze(call[i], 0) : call[i], DataType::float32);
    const Tensor examples = x.reshaped({x.dim(0), element_count(std::span(x.shape()).subspan(1))});
    require(widths[i] >= 0, "an input dimension is negative");
    const int64_t kept = std::min(widths[i], examples.dim(1));
    parts.push_back(slice(examples, 1, 0, kept));
    if (kept < widths[i]) parts.emplace_back(DataType::float32, Shape{x.dim(0), widths[i] - kept});
  }
  return concat(parts, 1);
}

Outputs imputer(const Call& call) {
  const Tensor& x = call[0];
  const Tensor fills = list_attribute(call.attributes, {"imputed_value_floats", "imputed_value_int64s"});
  const Tensor gap = is_float(x.type()) ? Tensor::scalar(call.attributes.get<float>("replaced_value_float", 0))
                                        : Tensor::scalar(call.attributes.get<int64_t>("replaced_value_int64", 0));
  return dispatch(FeatureTypes{}, x.type(), [&]<class T> {
    const T missing = cast(gap, x.type()).template values<T>()[0];
    return map_elements<T, T>(x, per_feature(cast(fills, x.type()), x), [&](T value, T fill) {
      return value == missing || (scalar::is_nan(value) && scalar::is_nan(missing)) ? fill : value;
    });
  });
}

Tensor max_norm(const Tensor& x) { return reduce_max(x, {-1}); }
Tensor l1_norm(const Tensor& x) { return reduce_sum(map_elements<double>(x, scalar::absolute), {-1}); }
Tensor l2_norm(const Tensor& x) {
  return map_elements<double>(reduce_sum(multiply(x, x), {-1}), [](double sum) { return std::sqrt(sum); });
}

Outputs normalizer(const Call& call) {
  const Tensor x = cast(call[0], DataType::float64);
  const Tensor norms = choice<Tensor (*)(const Tensor&)>(call.attributes, "norm",
                                                         {{"MAX", max_norm}, {"L1", l1_norm}, {"L2", l2_norm}})(x);
  return map_elements<double, double>(
      x, norms, [](double value, double norm) { return static_cast<float>(norm == 0 ? value : value / norm); });
}

Outputs scaler(const Call& call) {
  Tensor x = call[0].type() == DataType::float64 ? call[0] : cast(call[0], DataType::float32);
  for (const auto& [name, apply] : {std::pair("offset", &subtract), {"scale", &multiply}}) {
    const Tensor numbers = cast(list_attribute(call.attributes, {name}), x.type());
    if (numbers.size() > 0) x = apply(x, per_feature(numbers, x));
  }
  return cast(x, DataType::float32);
}

}  // namespace

KernelTable ml_features_kernels() {
  return {
      {"ai.onnx.ml.ArrayFeatureExtractor", 1, array_feature_extractor},
      {"ai.onnx.ml.Binarizer", 1, binarizer},
      {"ai.onnx.ml.FeatureVectorizer", 1, feature_vectorizer},
      {"ai.onnx.ml.Imputer", 1, imputer},
      {"ai.onnx.ml.Normalizer", 1, normalizer},
      {"ai.onnx.ml.Scaler", 1, scaler},
  };
}

}  // namespace onnxfix
