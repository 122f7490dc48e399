// Matrix products and determinants.

#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/activation.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/reduction.h"

namespace onnxfix {
namespace {

/// In the type that the product is computed in.
Tensor product(const Tensor& a, const Tensor& b, Transposed transposed = {}) {
  require(a.type() != data_type_of<Centered>, "{} matrices can't be multiplied", a.type());
  return matmul(a, b, transposed);
}

/// Integers are scaled in double precision, and truncated.
Tensor times_factor(const Tensor& x, float factor) {
  if (factor == 1) return x;
  const Tensor wide = is_float(x.type()) ? x : cast(x, DataType::float64);
  return cast(multiply(wide, scalar_like(wide, factor)), x.type());
}

Transposed transposed_by(const Attributes& attributes) {
  return {attributes.flag("transA"), attributes.flag("transB")};
}

Outputs mat_mul(const Call& call) { return cast(product(call[0], call[1]), call[0].type()); }

Tensor wide_gemm(const Call& call) {
  require(call[0].rank() == 2 && call[1].rank() == 2, "A and B must have rank 2");
  Tensor y =
      times_factor(product(call[0], call[1], transposed_by(call.attributes)), call.attributes.get<float>("alpha", 1));
  const auto beta = call.attributes.get<float>("beta", 1);
  if (!call.has(2) || beta == 0) return y;
  return add(y, times_factor(widened(expect_broadcast(call[2], y.shape())), beta));
}

Outputs general_product(const Call& call) { return cast(wide_gemm(call), call[0].type()); }

Outputs fused_gemm(const Call& call) {
  Floats parameters;
  for (const char* name : {"activation_alpha", "activation_beta", "activation_gamma"}) {
    if (call.attributes.has(name)) parameters.push_back(call.attributes.get<float>(name));
  }
  return cast(fused_activation(call, parameters).of(wide_gemm(call)), call[0].type());
}

/// [M, batch..., K] becomes [batch..., M, K].
Tensor with_batch_first(const Tensor& x) {
  require(x.rank() >= 3, "{} has no batch to transpose", x);
  Ints order = axis_range(0, x.rank());
  std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  return transpose(x, order);
}

Outputs fused_mat_mul(const Call& call) {
  const Tensor a = call.attributes.flag("transBatchA") ? with_batch_first(call[0]) : call[0];
  const Tensor b = call.attributes.flag("transBatchB") ? with_batch_first(call[1]) : call[1];
  return cast(times_factor(product(a, b, transposed_by(call.attributes)), call.attributes.get<float>("alpha", 1)),
              a.type());
}

/// Gaussian elimination with partial pivoting, in place.
double determinant(double* matrix, int64_t n) {
  const auto row = [=](int64_t i) { return matrix + i * n; };
  double result = 1;
  for (int64_t k = 0; k < n; ++k) {
    if (k % 64 == 63) check_deadline();
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i) pivot = std::abs(row(i)[k]) > std::abs(row(pivot)[k]) ? i : pivot;
    if (row(pivot)[k] == 0) return 0;
    if (pivot != k) std::swap_ranges(row(k), row(k + 1), row(pivot));
    result *= pivot == k ? row(k)[k] : -row(k)[k];
    for (int64_t i = k + 1; i < n; ++i) {
      const double factor = row(i)[k] / row(k)[k];
      for_each_lane(n - k, [=, to = row(i) + k, from = row(k) + k](int64_t j) { to[j] -= factor * from[j]; });
    }
  }
  return result;
}

Outputs det(const Call& call) {
  const Tensor& x = call[0];
  const int64_t n = x.dim(-1);
  require(x.dim(-2) == n && is_float(x.type()), "expected square matrices of floats");
  const Tensor matrices = cast(x, DataType::float64);
  const Scratch<double> y({x.shape().begin(), x.shape().end() - 2});
  parallel_each(y.size(), 100 + product_cost(n, n, n), [&](int64_t i) {
    const Scratch<double> copy({n, n});
    std::copy_n(matrices.values<double>().data() + i * n * n, n * n, copy.data());
    y[i] = determinant(copy.data(), n);
  });
  return cast(y.tensor(), x.type());
}

}  // namespace

KernelTable linear_algebra_kernels() {
  return {
      {"Det", 11, det},
      {"Gemm", 1, general_product},
      {"MatMul", 1, mat_mul},
      {"com.microsoft.FusedGemm", 1, fused_gemm},
      {"com.microsoft.FusedMatMul", 1, fused_mat_mul},
      {"com.microsoft.TransposeMatMul", 1, fused_mat_mul},
  };
}

}  // namespace onnxfix
