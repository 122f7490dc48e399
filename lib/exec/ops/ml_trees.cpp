// The tree ensembles of ai.onnx.ml.

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/ml/forest.h"
#include "exec/ml/scores.h"
#include "exec/nn/operands.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

using namespace ml;
using Aggregate = Forest::Aggregate;

DataType precision_for(const Tensor& x) { return x.type() == DataType::float64 ? x.type() : DataType::float32; }

Tensor base_values(const Call& call) {
  return cast(list_attribute(call.attributes, {"base_values", "base_values_as_tensor"}), DataType::float64);
}

Tensor plus_base(const Tensor& scores, const Tensor& base) {
  require(base.size() <= 1 || base.size() == scores.dim(1), "it has {} base values for {} scores", base.size(),
          scores.dim(1));
  return base.size() == 0 ? scores : add(scores, base);
}

Outputs tree_ensemble(const Call& call) {
  const int64_t aggregate = call.attributes.get<int64_t>("aggregate_function", 1);
  const int64_t transform = call.attributes.get<int64_t>("post_transform", 0);
  require(aggregate >= 0 && aggregate <= std::to_underlying(Aggregate::max), "there is no aggregate {}", aggregate);
  require(transform >= 0 && transform <= std::to_underlying(Transform::probit), "there is no transform {}", transform);
  const Tensor scores =
      Forest::from_positions(call.attributes, precision_for(call[0]))
          .predict(as_examples(call[0]), call.attributes.get<int64_t>("n_targets"), static_cast<Aggregate>(aggregate));
  return cast(transformed(scores, static_cast<Transform>(transform)), call[0].type());
}

Outputs tree_ensemble_regressor(const Call& call) {
  using enum Aggregate;
  const auto aggregate = choice<Aggregate>(call.attributes, "aggregate_function",
                                           {{"SUM", sum}, {"AVERAGE", average}, {"MIN", min}, {"MAX", max}});
  const Tensor scores = Forest::from_node_ids(call.attributes, "target", precision_for(call[0]))
                            .predict(as_examples(call[0]), call.attributes.get<int64_t>("n_targets"), aggregate);
  return cast(transformed(plus_base(scores, base_values(call)), post_transform(call.attributes)), DataType::float32);
}

Outputs tree_ensemble_classifier(const Call& call) {
  const Tensor labels = class_labels(call.attributes);
  const Transform transform = post_transform(call.attributes);
  const Tensor base = base_values(call);
  const Tensor votes = Forest::from_node_ids(call.attributes, "class", precision_for(call[0]))
                           .predict(as_examples(call[0]), labels.size(), Aggregate::sum);
  const Tensor scores = plus_base(votes, base);
  const Ints voted = call.attributes.get<Ints>("class_ids", {});
  const bool one_score = labels.size() == 2 && !voted.empty() && std::ranges::min(voted) == std::ranges::max(voted);
  if (!one_score) return classification(labels, top_classes(scores), transformed(scores, transform));

  // Whichever class the trees vote for, the score is that of the second. It is a margin or else a probability.
  const auto weights = list_attribute(call.attributes, {"class_weights", "class_weights_as_tensor"}).doubles();
  const bool is_probability = transform == Transform::none && std::ranges::min(weights) >= 0;
  const Tensor classes = above(scores, voted.front(), is_probability ? 0.5 : 0);
  if (voted.front() == 1) return classification(labels, classes, transformed(scores, transform));
  const Opposite opposite = is_probability ? Opposite::complement : Opposite::negation;
  return classification(labels, classes, with_first_class(slice(scores, 1, 0, 1), opposite, transform));
}

}  // namespace

KernelTable ml_trees_kernels() {
  return {
      {"ai.onnx.ml.TreeEnsemble", 5, tree_ensemble},
      {"ai.onnx.ml.TreeEnsembleClassifier", 1, tree_ensemble_classifier},
      {"ai.onnx.ml.TreeEnsembleRegressor", 1, tree_ensemble_regressor},
  };
}

}  // namespace onnxfix
