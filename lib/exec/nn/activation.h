#pragma once

#include <span>

#include "exec/kernel.h"

namespace onnxfix {

/// An activation function that an attribute names, as in the recurrent and the fused ops. It runs as the op of that
/// name.
class Activation {
 public:
  /// The name may be in any case. Takes those of its parameters that it has from the front of the lists.
  Activation(const Call& call, std::string_view name, std::span<const float>& alphas, std::span<const float>& betas);

  Tensor of(const Tensor& x) const;

 private:
  const Call* call_;
  OpName op_;
  Attributes attributes_;
};

/// The one in the attribute `activation`, if any, with its parameters in order.
Activation fused_activation(const Call& call, std::span<const float> parameters);

}  // namespace onnxfix
