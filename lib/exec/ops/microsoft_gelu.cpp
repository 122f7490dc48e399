// onnxruntime's variants of Gelu.

#include "exec/arithmetic.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/vector_math.h"

namespace onnxfix {
namespace {

Outputs erf_gelu(const Call& call) { return vector_math::gelu(call[0]); }

Outputs bias_gelu(const Call& call) { return vector_math::gelu(plus_bias(call[0], &call[1])); }

Outputs fast_gelu(const Call& call) { return vector_math::tanh_gelu(plus_bias(call[0], call.optional(1))); }

Outputs gemm_fast_gelu(const Call& call) {
  return vector_math::tanh_gelu(plus_bias(matmul(call[0], call[1]), call.optional(2)));
}

Outputs quick_gelu(const Call& call) {
  const Tensor& x = call[0];
  return multiply(x, vector_math::sigmoid(multiply(x, scalar_like(x, call.attributes.get<float>("alpha", 1.702F)))));
}

}  // namespace

KernelTable microsoft_gelu_kernels() {
  return {
      {"com.microsoft.BiasGelu", 1, in_float32<bias_gelu>},
      {"com.microsoft.FastGelu", 1, in_float32<fast_gelu>},
      {"com.microsoft.Gelu", 1, in_float32<erf_gelu>},
      {"com.microsoft.GemmFastGelu", 1, in_float32<gemm_fast_gelu>},
      {"com.microsoft.QuickGelu", 1, in_float32<quick_gelu>},
  };
}

}  // namespace onnxfix
