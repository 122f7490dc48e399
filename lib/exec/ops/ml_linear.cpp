// The linear models and support vector machines of ai.onnx.ml.

#include <cmath>
#include <numeric>

#include "base/budget.h"
#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/ml/scores.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using namespace ml;
using Vector = std::span<const double>;

Tensor numbers(const Call& call, std::string_view name) {
  return cast(list_attribute(call.attributes, {name}), DataType::float64);
}

Tensor matrix(const Call& call, std::string_view name, int64_t rows, int64_t columns) {
  const Tensor list = numbers(call, name);
  require(rows > 0 && list.size() == element_count(Shape{rows, columns}), "'{}' has {} numbers, not {} rows of {}",
          name, list.size(), rows, columns);
  return list.reshaped({rows, columns});
}

double dot(Vector a, Vector b) { return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0); }

Tensor examples_of(const Call& call) { return cast(as_examples(call[0]), DataType::float64); }

/// [rows of a, rows of b]
Tensor dot_rows(const Tensor& a, const Tensor& b) { return matmul(a, b, {.b = true}); }

Tensor squared_distances(const Tensor& a, const Tensor& b) {
  const Tensor squares = add(reduce_sum(multiply(a, a), {1}), reduce_sum(multiply(b, b), {1}, false));
  return subtract(squares, multiply(dot_rows(a, b), scalar_like(a, 2)));
}

Tensor linear_scores(const Call& call, int64_t count, const Tensor& intercepts) {
  const Tensor examples = examples_of(call);
  const Tensor products = dot_rows(examples, matrix(call, "coefficients", count, examples.dim(1)));
  return intercepts.size() == 0 ? products : add(products, broadcast_to(intercepts, {count}));
}

Outputs linear_regressor(const Call& call) {
  const Tensor scores = linear_scores(call, call.attributes.get<int64_t>("targets", 1), numbers(call, "intercepts"));
  return cast(transformed(scores, post_transform(call.attributes)), DataType::float32);
}

Outputs linear_classifier(const Call& call) {
  const Tensor labels = class_labels(call.attributes);
  const Tensor intercepts = numbers(call, "intercepts");
  const Transform transform = post_transform(call.attributes);
  const Tensor scores = linear_scores(call, intercepts.size() > 0 ? intercepts.size() : labels.size(), intercepts);
  if (scores.dim(1) > 1) return classification(labels, top_classes(scores), transformed(scores, transform));
  const Tensor classes = above(scores, 0, 0);
  if (labels.size() == 2)
    return classification(labels, classes, with_first_class(scores, Opposite::complement, transform));
  return classification(cast(Tensor::list(Ints{0, 1}), labels.type()), classes, transformed(scores, transform));
}

/// [examples, count]: the kernel function of each example and each support vector.
Tensor kernel_values(const Call& call, int64_t count) {
  enum class Kind : uint8_t { linear, polynomial, radial, sigmoid };
  const auto kind = choice<Kind>(
      call.attributes, "kernel_type",
      {{"LINEAR", Kind::linear}, {"POLY", Kind::polynomial}, {"RBF", Kind::radial}, {"SIGMOID", Kind::sigmoid}});
  std::vector<double> parameters = numbers(call, "kernel_params").doubles();
  parameters.resize(3);
  const auto [gamma, offset, degree] = std::tie(parameters[0], parameters[1], parameters[2]);
  const Tensor examples = examples_of(call);
  const Tensor vectors = matrix(call, "support_vectors", count, examples.dim(1));
  const Tensor measures = kind == Kind::radial ? squared_distances(examples, vectors) : dot_rows(examples, vectors);
  return map_elements<double>(measures, [&](double x) {
    if (kind == Kind::polynomial) return std::pow(gamma * x + offset, degree);
    if (kind == Kind::radial) return std::exp(-gamma * x);
    return kind == Kind::sigmoid ? std::tanh(gamma * x + offset) : x;
  });
}

Outputs svm_regressor(const Call& call) {
  const int64_t count = call.attributes.get<int64_t>("n_supports", 0);
  const Tensor rho = slice(numbers(call, "rho"), 0, 0, 1);
  Tensor scores = count > 0 ? add(dot_rows(kernel_values(call, count), matrix(call, "coefficients", 1, count)), rho)
                            : linear_scores(call, 1, rho);
  if (call.attributes.flag("one_class"))
    scores = map_elements<double>(scores, [](double x) { return x > 0 ? 1.0 : -1.0; });
  return cast(scores, DataType::float32);
}

/// Calls `visit(pair, i, j)` for the pairs of classes i < j, in libsvm's order.
template <class Visit>
void for_each_pair(size_t classes, Visit visit) {
  for (size_t pair = 0, i = 0; i < classes; ++i) {
    for (size_t j = i + 1; j < classes; ++j) visit(pair++, i, j);
  }
}

/// The probabilities p of the classes, from the chance that the first of each pair beats the second. This is method 2
/// of Wu, Lin and Weng (2004): it minimizes p'Qp, and stops where libsvm stops, so that the digits agree.
void couple_pairs(Vector chances, std::span<double> p) {
  const size_t classes = p.size();
  std::vector<std::vector<double>> q(classes, std::vector<double>(classes));
  for_each_pair(classes, [&](size_t pair, size_t i, size_t j) {
    const double wins = std::clamp(chances[pair], 1e-7, 1 - 1e-7);
    q[i][i] += (1 - wins) * (1 - wins);
    q[j][j] += wins * wins;
    q[i][j] = q[j][i] = -wins * (1 - wins);
  });
  std::ranges::fill(p, 1 / static_cast<double>(classes));
  std::vector<double> qp(classes);
  for (int round = 0; round < 100; ++round) {
    std::ranges::transform(q, qp.begin(), [&](Vector q_row) { return dot(q_row, p); });
    const auto is_settled = [&, pqp = dot(p, qp)](double x) {
      return std::abs(x - pqp) * static_cast<double>(classes) < 0.005;
    };
    if (std::ranges::all_of(qp, is_settled)) return;
    for (size_t i = 0; i < classes; ++i) {
      const double step = (dot(p, qp) - qp[i]) / q[i][i];
      p[i] += step;
      for (size_t j = 0; j < classes; ++j) {
        qp[j] = (qp[j] + step * q[i][j]) / (1 + step);
        p[j] /= 1 + step;
      }
    }
  }
}

/// [examples, pairs]: each is positive where the first class of its pair wins.
Tensor pair_decisions(const Call& call, const Ints& vectors_per_class) {
  const int64_t classes = std::ssize(vectors_per_class);
  std::vector<size_t> starts{0};
  for (const int64_t count : vectors_per_class) {
    require(count >= 0 && count <= INT32_MAX, "a class can't have {} support vectors", count);
    starts.push_back(starts.back() + static_cast<size_t>(count));
  }
  const Tensor kernel = kernel_values(call, static_cast<int64_t>(starts.back()));
  const Tensor coefficients = matrix(call, "coefficients", classes - 1, kernel.dim(1));
  const Tensor rho = matrix(call, "rho", 1, classes * (classes - 1) / 2);
  Tensor decisions = Tensor::uninitialized(DataType::float64, {kernel.dim(0), rho.size()});
  for (int64_t example = 0; example < kernel.dim(0); ++example) {
    check_deadline();
    // A support vector has a coefficient for each class but its own.
    const auto support = [&](size_t own, size_t other) {
      const Vector weights = row<double>(coefficients, static_cast<int64_t>(other > own ? other - 1 : other));
      return dot(weights.subspan(starts[own], starts[own + 1] - starts[own]),
                 row<double>(kernel, example).subspan(starts[own]));
    };
    for_each_pair(vectors_per_class.size(), [&](size_t pair, size_t i, size_t j) {
      mutable_row<double>(decisions, example)[pair] = support(i, j) + support(j, i) + rho.values<double>()[pair];
    });
  }
  return decisions;
}

Outputs svm_classifier(const Call& call) {
  const Tensor labels = class_labels(call.attributes);
  const Transform transform = post_transform(call.attributes);
  const Ints vectors_per_class = call.attributes.get<Ints>("vectors_per_class", {});
  if (std::ranges::all_of(vectors_per_class, std::logical_not{})) {
    const Tensor scores = linear_scores(call, labels.size(), slice(numbers(call, "rho"), 0, 0, 1));
    return classification(labels, top_classes(scores), transformed(scores, transform));
  }
  require(std::ssize(vectors_per_class) == labels.size(), "it has {} labels for {} classes", labels.size(),
          vectors_per_class.size());
  const Tensor decisions = pair_decisions(call, vectors_per_class);
  Tensor wins(DataType::float64, {decisions.dim(0), labels.size()});
  for (int64_t example = 0; example < wins.dim(0); ++example) {
    for_each_pair(vectors_per_class.size(), [&](size_t pair, size_t i, size_t j) {
      ++mutable_row<double>(wins, example)[row<double>(decisions, example)[pair] > 0 ? i : j];
    });
  }
  const Tensor classes = top_classes(wins);

  if (numbers(call, "prob_a").size() > 0) {
    const Tensor odds = add(multiply(decisions, matrix(call, "prob_a", 1, decisions.dim(1))),
                            matrix(call, "prob_b", 1, decisions.dim(1)));
    const Tensor chances = map_elements<double>(odds, [](double x) { return logistic(-x); });
    Tensor probabilities = Tensor::uninitialized(DataType::float64, wins.shape());
    for (int64_t i = 0; i < wins.dim(0); ++i) {
      check_deadline();
      couple_pairs(row<double>(chances, i), mutable_row<double>(probabilities, i));
    }
    return classification(labels, classes, transformed(probabilities, transform));
  }
  if (labels.size() > 2) return classification(labels, classes, transformed(decisions, transform));
  const Opposite opposite = transform == Transform::none ? Opposite::negation : Opposite::complement;
  return classification(labels, classes, with_first_class(decisions, opposite, transform));
}

}  // namespace

KernelTable ml_linear_kernels() {
  return {
      {"ai.onnx.ml.LinearClassifier", 1, linear_classifier},
      {"ai.onnx.ml.LinearRegressor", 1, linear_regressor},
      {"ai.onnx.ml.SVMClassifier", 1, svm_classifier},
      {"ai.onnx.ml.SVMRegressor", 1, svm_regressor},
  };
}

}  // namespace onnxfix
