// Activation functions, and the experimental ops that scale a tensor.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/operands.h"
#include "exec/scalar.h"
#include "exec/vector_math.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// The cost of a function that calls the C library.
constexpr int64_t slow = 20;

template <class Function>
Tensor map_floats(const Tensor& x, Function function, int64_t cost = 1) {
  return dispatch(FloatTypes{}, x.type(), [&]<class T> { return map_elements<T>(x, function, cost); });
}

float alpha(const Call& call, float fallback) { return call.attributes.get<float>("alpha", fallback); }

Tensor scaled(const Tensor& x, float factor) {
  return map_floats(x, [=](auto v) { return factor * v; });
}

Outputs relu(const Call& call) { return maximum(call[0], scalar_like(call[0], 0)); }

Outputs leaky_relu(const Call& call) {
  return map_floats(call[0], [slope = alpha(call, 0.01F)]<class T>(T x) { return x * (x < 0 ? T(slope) : T(1)); });
}

Tensor apply_slopes(const Tensor& x, const Tensor& slopes) {
  return map_pairs(NumberTypes{}, x, slopes,
                   []<class T>(T v, T slope) { return scalar::multiply(v, v > 0 ? T(1) : slope); });
}

Outputs prelu(const Call& call) { return apply_slopes(call[0], call[1]); }

/// Before opset 7, a list of slopes has one for each channel.
Outputs prelu_by_channel(const Call& call) {
  const Tensor& x = call[0];
  const bool by_channel = call[1].rank() == 1 && x.rank() > 1 && call[1].size() == x.dim(1);
  return apply_slopes(x, by_channel ? aligned_at(call[1], 1, x) : call[1]);
}

Outputs thresholded_relu(const Call& call) {
  return map_floats(call[0], [threshold = alpha(call, 1)](auto x) { return x > threshold ? x : 0; });
}

Tensor scaled_elu(const Tensor& x, float alpha, float gamma) {
  return map_floats(x, [=](auto v) { return gamma * (v < 0 ? alpha * std::expm1(v) : v); }, slow);
}

Outputs elu(const Call& call) { return scaled_elu(call[0], alpha(call, 1), 1); }

Outputs selu(const Call& call) {
  return scaled_elu(call[0], alpha(call, 1.67326319F), call.attributes.get<float>("gamma", 1.05070102F));
}

Outputs selu_with_short_defaults(const Call& call) {
  return scaled_elu(call[0], alpha(call, 1.6732F), call.attributes.get<float>("gamma", 1.0507F));
}

Outputs celu(const Call& call) {
  return map_floats(call[0], [a = alpha(call, 1)](auto x) { return x < 0 ? a * std::expm1(x / a) : x; }, slow);
}

Tensor clamped_line(const Tensor& x, double slope, double offset) {
  const Tensor line = map_floats(x, [=]<class T>(T v) { return T(slope) * v + T(offset); });
  return minimum(maximum(line, scalar_like(x, 0)), scalar_like(x, 1));
}

Outputs hard_sigmoid(const Call& call) {
  return clamped_line(call[0], alpha(call, 0.2F), call.attributes.get<float>("beta", 0.5F));
}

Outputs hard_swish(const Call& call) { return multiply(call[0], clamped_line(call[0], 1.0 / 6, 0.5)); }

Outputs swish(const Call& call) { return multiply(call[0], vector_math::sigmoid(scaled(call[0], alpha(call, 1)))); }

Outputs gelu(const Call& call) {
  const auto approximate = call.attributes.get<std::string>("approximate", "none");
  require(approximate == "none" || approximate == "tanh", "'{}' is not an approximation of Gelu", approximate);
  return approximate == "tanh" ? vector_math::tanh_gelu(call[0]) : vector_math::gelu(call[0]);
}

/// log(1 + exp(x)), in a form that doesn't overflow.
Tensor log_one_plus_exp(const Tensor& x) {
  return map_floats(x, [](auto v) { return (v > 0 ? v : 0) + std::log1p(std::exp(-std::abs(v))); }, slow);
}

Outputs softplus(const Call& call) { return log_one_plus_exp(call[0]); }

Outputs mish(const Call& call) { return multiply(call[0], vector_math::tanh(log_one_plus_exp(call[0]))); }

Outputs softsign(const Call& call) {
  return map_floats(call[0], [](auto x) { return x / (1 + std::abs(x)); });
}

Outputs shrink(const Call& call) {
  const float bias = call.attributes.get<float>("bias", 0);
  const float lambda = call.attributes.get<float>("lambd", 0.5F);
  const Tensor x = is_integer(call[0].type()) ? cast(call[0], DataType::float64) : call[0];
  return cast(map_floats(x, [=](auto v) { return v < -lambda  ? v + bias
                                                 : v > lambda ? v - bias
                                                              : 0; }),
              call[0].type());
}

/// An absent bound is the type's own, and an attribute beyond that is cut back to it.
template <class T>
T clip_bound(const Call& call, size_t index, std::string_view name, T fallback) {
  if (const Tensor* bound = call.optional(index)) {
    require(bound->size() == 1, "its {} is {}, not one number", name, *bound);
    return bound->values<T>()[0];
  }
  const std::optional<float> bound = call.attributes.optional<float>(name);
  if (!bound) return fallback;
  using Limits = std::numeric_limits<T>;
  if (Limits::is_integer && *bound <= static_cast<float>(Limits::min())) return Limits::min();
  if (Limits::is_integer && *bound >= static_cast<float>(Limits::max())) return Limits::max();
  return convert<T>(*bound);
}

Outputs clip(const Call& call) {
  return dispatch(NumberTypes{}, call[0].type(), [&]<class T> {
    const T low = clip_bound(call, 1, "min", std::numeric_limits<T>::lowest());
    const T high = clip_bound(call, 2, "max", std::numeric_limits<T>::max());
    return map_elements<T>(call[0], [=](T x) { return scalar::minimum(scalar::maximum(x, low), high); });
  });
}

Outputs scale(const Call& call) { return scaled(call[0], call.attributes.get<float>("scale", 1)); }

Outputs affine(const Call& call) {
  return add(scaled(call[0], alpha(call, 1)), scalar_like(call[0], call.attributes.get<float>("beta", 0)));
}

Outputs image_scaler(const Call& call) {
  const Tensor x = scale(call)[0].tensor();
  const Floats bias = call.attributes.get<Floats>("bias", {});
  if (bias.empty()) return x;
  require(bias.size() == 1 || std::ssize(bias) == x.dim(1), "it has {} biases for {} channels", bias.size(), x.dim(1));
  return add(x, aligned_at(cast(Tensor::list(bias), x.type()), 1, x));
}

/// alpha * function(beta * x)
template <Tensor (*function)(const Tensor&)>
Outputs parametric(const Call& call) {
  return scaled(function(scaled(call[0], call.attributes.get<float>("beta"))), call.attributes.get<float>("alpha"));
}

}  // namespace

KernelTable activation_kernels() {
  return {
      {"Affine", 1, in_float32<affine>},
      {"Celu", 12, in_float32<celu>},
      {"Clip", 1, with_one_type<clip>},
      {"Elu", 1, in_float32<elu>},
      {"Gelu", 20, in_float32<gelu>},
      {"HardSigmoid", 1, in_float32<hard_sigmoid>},
      {"HardSwish", 14, in_float32<hard_swish>},
      {"ImageScaler", 1, in_float32<image_scaler>},
      {"LeakyRelu", 1, in_float32<leaky_relu>},
      {"Mish", 18, in_float32<mish>},
      {"PRelu", 1, with_one_type<prelu_by_channel>},
      {"PRelu", 7, with_one_type<prelu>},
      {"ParametricSoftplus", 1, in_float32<parametric<log_one_plus_exp>>},
      {"Relu", 1, in_float32<relu>},
      {"Scale", 1, in_float32<scale>},
      {"ScaledTanh", 1, in_float32<parametric<vector_math::tanh>>},
      {"Selu", 1, in_float32<selu_with_short_defaults>},
      {"Selu", 6, in_float32<selu>},
      {"Shrink", 9, in_float32<shrink>},
      {"Softplus", 1, in_float32<softplus>},
      {"Softsign", 1, in_float32<softsign>},
      {"Swish", 24, in_float32<swish>},
      {"ThresholdedRelu", 1, in_float32<thresholded_relu>},
  };
}

}  // namespace onnxfix
