#pragma once

#include <span>

#include "exec/kernel.h"

namespace onnxfix {

/// The op that stands for an activation function which an attribute names, as in the recurrent and the fused ops.
struct ActivationOp {
  /// The name may be in any case. Takes those of its parameters that it has from the front of the lists.
  ActivationOp(std::string_view name, std::span<const float>& alphas, std::span<const float>& betas);

  OpName op;
  Attributes attributes;
};

/// Such a function, ready to run within a kernel.
class Activation {
 public:
  Activation(const Call& call, std::string_view name, std::span<const float>& alphas, std::span<const float>& betas)
      : call_(&call), named_(name, alphas, betas) {}

  Tensor of(const Tensor& x) const;

 private:
  const Call* call_;
  ActivationOp named_;
};

/// The one in the attribute `activation`, if any, with its parameters in order.
Activation fused_activation(const Call& call, std::span<const float> parameters);

}  // namespace onnxfix
