#include "exec/nn/activation.h"

#include <array>
#include <cctype>

#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

struct Signature {
  const char* op;
  /// The op's attributes for the first and the second parameter.
  const char* alpha = nullptr;
  const char* beta = nullptr;
};

constexpr std::array signatures = std::to_array<Signature>({
    {"Affine", "alpha", "beta"},
    {"Clip", "min", "max"},
    {"Elu", "alpha"},
    {"HardSigmoid", "alpha", "beta"},
    {"HardSwish"},
    {"Identity"},
    {"LeakyRelu", "alpha"},
    {"ParametricSoftplus", "alpha", "beta"},
    {"Relu"},
    {"ScaledTanh", "alpha", "beta"},
    {"Selu", "alpha", "gamma"},
    {"Sigmoid"},
    {"Softplus"},
    {"Softsign"},
    {"Tanh"},
    {"ThresholdedRelu", "alpha"},
});

}  // namespace

ActivationOp::ActivationOp(std::string_view name, std::span<const float>& alphas, std::span<const float>& betas) {
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  const auto* signature = std::ranges::find_if(signatures, [&](const Signature& known) {
    return std::ranges::equal(name, std::string_view(known.op), {}, lower, lower);
  });
  require(signature != signatures.end(), "'{}' is not an activation", name);
  op = signature->op;
  const auto take = [&](const char* attribute, std::span<const float>& parameters) {
    if (!attribute || parameters.empty()) return;
    attributes.append({attribute, parameters.front()});
    parameters = parameters.subspan(1);
  };
  take(signature->alpha, alphas);
  take(signature->beta, betas);
}

Tensor Activation::of(const Tensor& x) const { return apply_op(*call_, named_.op, {x}, named_.attributes); }

Activation fused_activation(const Call& call, std::span<const float> parameters) {
  return {call, call.attributes.get<std::string>("activation", "Identity"), parameters, parameters};
}

}  // namespace onnxfix
