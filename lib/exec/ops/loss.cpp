// The classification losses.

#include "exec/kernel.h"
#include "exec/layout.h"
#include "exec/nn/softmax.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

Tensor likelihood_loss(const Call& call, const Tensor& log_probabilities) {
  const int64_t classes = log_probabilities.dim(1);
  Shape shape = log_probabilities.shape();
  shape.erase(shape.begin() + 1);
  require(call[1].shape() == shape, "the targets must have the shape {}", to_string(shape));
  require(!call.has(2) || call[2].size() == classes, "it needs a weight for each of {} classes", classes);
  const auto ignored = call.attributes.optional<int64_t>("ignore_index");
  const AxisSplit split(log_probabilities.shape(), 1);
  const auto scores = log_probabilities.doubles();
  const auto weights = call.has(2) ? call[2].doubles() : std::vector<double>{};

  Tensor losses(DataType::float64, shape);
  double total = 0, total_weight = 0;
  for (int64_t next = 0; const int64_t target : call[1].ints()) {
    const int64_t i = next++;
    if (target == ignored) continue;
    require(target >= 0 && target < classes, "there is no class {}", target);
    const double weight = weights.empty() ? 1 : weights[target];
    const double score = scores[(i / split.inner * classes + target) * split.inner + i % split.inner];
    total += losses.mutable_values<double>()[i] = -score * weight;
    total_weight += weight;
  }
  const auto reduction = call.attributes.get<std::string>("reduction", "mean");
  require(reduction == "none" || reduction == "sum" || reduction == "mean", "there is no reduction '{}'", reduction);
  if (reduction != "none") losses = Tensor::scalar(reduction == "sum" ? total : total / total_weight);
  return cast(losses, log_probabilities.type());
}

Outputs negative_log_likelihood(const Call& call) { return likelihood_loss(call, call[0]); }

Outputs softmax_cross_entropy(const Call& call) {
  const Tensor log_probabilities = log_softmax(call[0], 1);
  return {likelihood_loss(call, log_probabilities), log_probabilities};
}

}  // namespace

KernelTable loss_kernels() {
  return {
      {"NegativeLogLikelihoodLoss", 12, in_float32<negative_log_likelihood>},
      {"SoftmaxCrossEntropyLoss", 12, in_float32<softmax_cross_entropy>},
  };
}

}  // namespace onnxfix
