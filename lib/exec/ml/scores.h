#pragma once

// What the predictors of ai.onnx.ml share. The standard says little on post transforms and on classifiers with
// one score for two classes. Converters write for onnxruntime, so there its reading is ours.

#include <span>

#include "exec/kernel.h"

namespace onnxfix::ml {

/// The input as [examples, features]. A list is one example.
Tensor as_examples(const Tensor& x);

/// One row of a matrix.
template <class T>
std::span<const T> row(const Tensor& matrix, int64_t index) {
  const auto width = static_cast<size_t>(matrix.dim(1));
  return matrix.values<T>().subspan(static_cast<size_t>(index) * width, width);
}
template <class T>
std::span<T> mutable_row(Tensor& matrix, int64_t index) {
  const auto width = static_cast<size_t>(matrix.dim(1));
  return matrix.mutable_values<T>().subspan(static_cast<size_t>(index) * width, width);
}

/// The first of these attributes that has any elements, be it a list or a tensor. Otherwise an empty float list.
Tensor list_attribute(const Attributes& attributes, std::initializer_list<std::string_view> names);

/// Strings or integers. Throws Invalid if there are none.
Tensor class_labels(const Attributes& attributes);

/// Numbered as in TreeEnsemble.
enum class Transform : uint8_t { none, softmax, logistic, softmax_zero, probit };
Transform post_transform(const Attributes& attributes);

/// Transforms each row of a matrix of doubles. Of a single column only the probit is taken.
Tensor transformed(const Tensor& scores, Transform transform);

/// What a column with the scores of the second of two classes means for the first.
enum class Opposite : uint8_t { complement, negation };
/// The two columns. A complement is a probability already, so only a negation is transformed.
Tensor with_first_class(const Tensor& scores, Opposite opposite, Transform transform);

/// For each row of a matrix of doubles, where its largest element first occurs.
Tensor top_classes(const Tensor& scores);
/// For each row, 1 if its score in this column is above the threshold, and otherwise 0.
Tensor above(const Tensor& scores, int64_t column, double threshold);

/// A classifier's outputs: the labels of the classes, and the scores as floats.
Outputs classification(const Tensor& labels, const Tensor& classes, const Tensor& scores);

double logistic(double x);

}  // namespace onnxfix::ml
