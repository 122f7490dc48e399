// The linear models of ai.onnx.ml, and the two ops that usually stand before and after them.

#include "exec/layout.h"
#include "exec/ml/scores.h"
#include "ir/cast.h"
#include "legalize/known_sizes.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Doubles stay as they are, and all else is computed in float32.
Value& features_of(Sketch& s) { return s.element(s.input(0)) == float64 ? s.input(0) : s.cast(s.input(0), float32); }

/// One row of `count` scores for each example.
Value& linear_scores(Sketch& s, int64_t count) {
  Value* examples = &features_of(s);
  if (s.rank(*examples) == 1) examples = &unsqueezed(s, *examples, {0});
  require(s.rank(*examples) == 2, "it takes a list or a matrix of features");
  const Tensor coefficients = cast(ml::list_attribute(s.attributes, {"coefficients"}), s.element(*examples));
  const Tensor intercepts = cast(ml::list_attribute(s.attributes, {"intercepts"}), s.element(*examples));
  require(count > 0, "it has no scores");
  const Tensor rows = coefficients.reshaped({count, coefficients.size() / count});
  Value& products = s("MatMul", {examples, s.constant(transpose(rows, {1, 0}))});
  return plus(s, products, intercepts.size() > 0 ? &s.constant(intercepts) : nullptr);
}

ml::Transform simple_transform(Sketch& s) {
  const ml::Transform transform = ml::post_transform(s.attributes);
  if (transform == ml::Transform::probit || transform == ml::Transform::softmax_zero) {
    s.decline("its post_transform is {}", s.attributes.get<std::string>("post_transform"));
  }
  return transform;
}

/// A single score isn't transformed.
Value& transformed_scores(Sketch& s, Value& scores, int64_t count) {
  const ml::Transform transform = simple_transform(s);
  if (transform == ml::Transform::none || count == 1) return s.cast(scores, float32);
  if (transform == ml::Transform::logistic) return s.cast(s("Sigmoid", {scores}), float32);
  return s.cast(s("Softmax", {scores}, {{"axis", 1}}), float32);
}

Operands linear_regressor(Sketch& s) {
  const auto count = s.attributes.get<int64_t>("targets", 1);
  return {transformed_scores(s, linear_scores(s, count), count)};
}

/// Two classes may share one score, which speaks for the second class if it is positive.
Operands classified_by_one_score(Sketch& s, const Tensor& labels) {
  if (labels.size() != 2) s.decline("it has one score for {} classes", labels.size());
  simple_transform(s);
  Value& score = linear_scores(s, 1);
  Value& classes = reshaped(s, s.cast(s("Greater", {score, s.like(score, 0)}), int64), {-1});
  Value& both = concatenated(s, {s("Sub", {s.like(score, 1), score}), score}, 1);
  return {s("Gather", {s.constant(labels), classes}), s.cast(both, float32)};
}

Operands linear_classifier(Sketch& s) {
  const Tensor labels = ml::class_labels(s.attributes);
  const int64_t intercepts = ml::list_attribute(s.attributes, {"intercepts"}).size();
  const int64_t count = intercepts > 0 ? intercepts : labels.size();
  if (count == 1) return classified_by_one_score(s, labels);
  Value& scores = linear_scores(s, count);
  Value& classes = s("ArgMax", {scores}, {{"axis", 1}, {"keepdims", 0}});
  return {s("Gather", {s.constant(labels), classes}), transformed_scores(s, scores, count)};
}

Operands scaler(Sketch& s) {
  Value* x = &features_of(s);
  for (const auto& [name, op] : {std::pair("offset", "Sub"), {"scale", "Mul"}}) {
    const Tensor numbers = cast(ml::list_attribute(s.attributes, {name}), s.element(*x));
    if (numbers.size() > 1 && s.rank(*x) > 2) s.decline("its input is no list or matrix of features");
    if (numbers.size() > 0) x = &s(op, {x, s.constant(numbers.size() == 1 ? numbers.reshaped({}) : numbers)});
  }
  return {s.cast(*x, float32)};
}

/// A row whose norm is 0 stays as it is.
Operands normalizer(Sketch& s) {
  Value& x = features_of(s);
  const auto kind = s.attributes.get<std::string>("norm", "MAX");
  require(kind == "MAX" || kind == "L1" || kind == "L2", "'{}' is not a norm", kind);
  Value& norm = s(kind == "MAX" ? "ReduceMax" : "Reduce" + kind, {x}, {{"axes", Ints{s.rank(x) - 1}}});
  Value& is_zero = s("Not", {s("Greater", {s("Abs", {norm}), s.like(x, 0)})});
  return {s.cast(s("Div", {x, s("Add", {norm, s.cast(is_zero, s.element(x))})}), float32)};
}

}  // namespace

Lowerings ml_linear_lowerings() {
  return {
      {"ai.onnx.ml.LinearClassifier", linear_classifier},
      {"ai.onnx.ml.LinearRegressor", linear_regressor},
      {"ai.onnx.ml.Normalizer", normalizer},
      {"ai.onnx.ml.Scaler", scaler},
  };
}

}  // namespace onnxfix
