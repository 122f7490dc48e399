// The optimizers of ai.onnx.preview.training. Each takes a learning rate, a step count, and then its tensors by
// role: all the weights, all their gradients, and all of each kind of state. It returns the weights and the states.

#include <cmath>

#include "exec/kernel.h"
#include "exec/layout.h"
#include "exec/nn/operands.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// Calls `update(weight, gradient, states)` for each element, with the gradient of the L2 penalty added.
template <size_t state_count, class Update>
Outputs optimize(const Call& call, Update update) {
  constexpr size_t roles = 2 + state_count;
  require(call.inputs.size() > 2 && (call.inputs.size() - 2) % roles == 0, "it takes {} inputs for each weight", roles);
  const size_t weights = (call.inputs.size() - 2) / roles;
  const double penalty = call.attributes.get<float>("norm_coefficient", 0);
  std::vector<Datum> outputs(weights * (1 + state_count));
  for (size_t w = 0; w < weights; ++w) {
    const Tensor& weight = call[2 + w];
    std::array<std::vector<double>, roles> data;
    for (size_t role = 0; role < roles; ++role)
      data[role] = broadcast_to(call[2 + role * weights + w], weight.shape()).doubles();
    for (size_t i = 0; i < data[0].size(); ++i) {
      [&]<size_t... state>(std::index_sequence<state...>) {
        update(data[0][i], penalty * data[0][i] + data[1][i], data[2 + state][i]...);
      }(std::make_index_sequence<state_count>{});
    }
    for (size_t result = 0; result <= state_count; ++result) {
      outputs[result * weights + w] =
          cast(Tensor::of(weight.shape(), data[result == 0 ? 0 : result + 1]), weight.type());
    }
  }
  return outputs;
}

Outputs adagrad(const Call& call) {
  const double rate =
      call[0].only_double() / (1 + call[1].only_double() * call.attributes.get<float>("decay_factor", 0));
  const double epsilon = call.attributes.get<float>("epsilon", 1e-6F);
  return optimize<1>(call, [&](double& weight, double gradient, double& squares) {
    squares += gradient * gradient;
    weight -= rate * gradient / (std::sqrt(squares) + epsilon);
  });
}

Outputs adam(const Call& call) {
  const double alpha = call.attributes.get<float>("alpha", 0.9F);
  const double beta = call.attributes.get<float>("beta", 0.999F);
  const double epsilon = call.attributes.get<float>("epsilon", 1e-6F);
  const double shrink = 1 - call.attributes.get<float>("norm_coefficient_post", 0);
  const double step = call[1].only_double();
  const double rate =
      call[0].only_double() * (step > 0 ? std::sqrt(1 - std::pow(beta, step)) / (1 - std::pow(alpha, step)) : 1);
  return optimize<2>(call, [&](double& weight, double gradient, double& mean, double& mean_square) {
    mean = alpha * mean + (1 - alpha) * gradient;
    mean_square = beta * mean_square + (1 - beta) * gradient * gradient;
    weight = shrink * (weight - rate * mean / (std::sqrt(mean_square) + epsilon));
  });
}

Outputs momentum(const Call& call) {
  const double rate = call[0].only_double();
  const double alpha = call.attributes.get<float>("alpha");
  const double beta = call[1].only_int() > 0 ? call.attributes.get<float>("beta") : 1;
  const bool nesterov = choice<bool>(call.attributes, "mode", {{"standard", false}, {"nesterov", true}});
  return optimize<1>(call, [&](double& weight, double gradient, double& velocity) {
    velocity = alpha * velocity + beta * gradient;
    weight -= rate * (nesterov ? gradient + alpha * velocity : velocity);
  });
}

}  // namespace

KernelTable optimizers_kernels() {
  return {
      {"ai.onnx.preview.training.Adagrad", 1, adagrad},
      {"ai.onnx.preview.training.Adam", 1, adam},
      {"ai.onnx.preview.training.Momentum", 1, momentum},
  };
}

}  // namespace onnxfix
