#include "exec/ml/scores.h"

#include <cmath>
#include <numbers>

#include "exec/broadcast.h"
#include "exec/layout.h"
#include "exec/nn/operands.h"
#include "exec/nn/softmax.h"
#include "ir/cast.h"

namespace onnxfix::ml {
namespace {

/// By Winitzki's approximation of the inverse error function, as in onnxruntime and in ONNX's reference.
double probit(double probability) {
  constexpr double a = 0.147;
  const double x = 2 * probability - 1;
  const double logarithm = std::log(1 - x * x);
  const double term = 2 / (std::numbers::pi * a) + logarithm / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(term * term - logarithm / a) - term)), x);
}

/// A score of 0 stands for no evidence, and gets no share.
Tensor softmax_of_nonzero(const Tensor& scores) {
  return softmax(map_elements<double>(scores, [](double x) { return std::abs(x) <= 1e-7 ? -HUGE_VAL : x; }), 1);
}

}  // namespace

Tensor as_examples(const Tensor& x) {
  require(x.rank() == 1 || x.rank() == 2, "it takes a list or a matrix of features");
  return x.rank() == 1 ? unsqueeze(x, 0) : x;
}

Tensor list_attribute(const Attributes& attributes, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const Attribute* attribute = attributes.find(name);
    if (!attribute || attribute->value.index() == 0) continue;
    const Tensor list = [&] {
      if (name.ends_with("strings") || name.starts_with("string")) return Tensor::list(attributes.get<Strings>(name));
      if (name.contains("int64") || name.ends_with("ints")) return Tensor::list(attributes.get<Ints>(name));
      if (const auto* literal = std::get_if<LiteralRef>(&attribute->value)) return (*literal)->load();
      return Tensor::list(attributes.get<Floats>(name));
    }();
    if (list.size() > 0) return list.reshaped({list.size()});
  }
  return {DataType::float32, {0}};
}

Tensor class_labels(const Attributes& attributes) {
  Tensor labels = list_attribute(attributes, {"classlabels_strings", "classlabels_int64s", "classlabels_ints"});
  require(labels.size() > 0, "it has no class labels");
  return labels;
}

Transform post_transform(const Attributes& attributes) {
  using enum Transform;
  return choice<Transform>(attributes, "post_transform",
                           {{"NONE", none},
                            {"SOFTMAX", softmax},
                            {"LOGISTIC", logistic},
                            {"SOFTMAX_ZERO", softmax_zero},
                            {"PROBIT", probit}});
}

Tensor transformed(const Tensor& scores, Transform transform) {
  if (transform == Transform::probit) return map_elements<double>(scores, probit);
  if (transform == Transform::none || scores.dim(1) < 2) return scores;
  if (transform == Transform::logistic) return map_elements<double>(scores, logistic);
  return transform == Transform::softmax ? softmax(scores, 1) : softmax_of_nonzero(scores);
}

Tensor with_first_class(const Tensor& scores, Opposite opposite, Transform transform) {
  const double whole = opposite == Opposite::complement ? 1 : 0;
  const Tensor both = concat(std::array{map_elements<double>(scores, [&](double x) { return whole - x; }), scores}, 1);
  const bool applies = opposite == Opposite::negation && transform == Transform::logistic;
  return applies || transform == Transform::probit ? transformed(both, transform) : both;
}

Tensor top_classes(const Tensor& scores) {
  Tensor classes(DataType::int64, {scores.dim(0)});
  for (int64_t i = 0; int64_t& top : classes.mutable_values<int64_t>()) {
    const auto candidates = row<double>(scores, i++);
    top = std::ranges::max_element(candidates) - candidates.begin();
  }
  return classes;
}

Tensor above(const Tensor& scores, int64_t column, double threshold) {
  return map_elements<double>(select(scores, 1, column), [&](double score) { return int64_t{score > threshold}; });
}

Outputs classification(const Tensor& labels, const Tensor& classes, const Tensor& scores) {
  return {take(labels, 0, classes), cast(scores, DataType::float32)};
}

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

}  // namespace onnxfix::ml
