// onnxruntime's variants of Gelu, in terms of the standard's.

#include "exec/arithmetic.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

Tensor fast_gelu_of(const Call& call, const Tensor& x) {
  return apply_op(call, "Gelu", {x}, {{"approximate", "tanh"}});
}

Outputs gelu(const Call& call) { return apply_op(call, "Gelu", {call[0]}); }

Outputs bias_gelu(const Call& call) { return apply_op(call, "Gelu", {plus_bias(call[0], &call[1])}); }

Outputs fast_gelu(const Call& call) { return fast_gelu_of(call, plus_bias(call[0], call.optional(1))); }

Outputs gemm_fast_gelu(const Call& call) {
  return fast_gelu_of(call, plus_bias(matmul(call[0], call[1]), call.optional(2)));
}

Outputs quick_gelu(const Call& call) {
  const Tensor& x = call[0];
  return multiply(
      x, apply_op(call, "Sigmoid", {multiply(x, scalar_like(x, call.attributes.get<float>("alpha", 1.702F)))}));
}

}  // namespace

KernelTable microsoft_gelu_kernels() {
  return {
      {"com.microsoft.BiasGelu", 1, in_float32<bias_gelu>},
      {"com.microsoft.FastGelu", 1, in_float32<fast_gelu>},
      {"com.microsoft.Gelu", 1, gelu},
      {"com.microsoft.GemmFastGelu", 1, in_float32<gemm_fast_gelu>},
      {"com.microsoft.QuickGelu", 1, in_float32<quick_gelu>},
  };
}

}  // namespace onnxfix
