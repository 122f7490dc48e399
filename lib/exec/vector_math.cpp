#include "exec/vector_math.h"

#include <Eigen/Core>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>

#include "base/parallel.h"
#include "ir/dispatch.h"

namespace onnxfix::vector_math {
namespace {

constexpr int64_t block_size = 64;

/// Applies a function of Eigen arrays. Eigen would finish an odd length with scalar code that rounds differently,
/// so a short block is padded: equal elements give equal results, wherever they are.
template <class Function>
Tensor map_blocks(const Tensor& x, Function function) {
  Tensor result = Tensor::uninitialized(x.type(), x.shape());
  dispatch(FloatTypes{}, x.type(), [&]<class T> {
    using Block = Eigen::Array<T, block_size, 1>;
    const T* from = x.values<T>().data();
    T* to = result.mutable_values<T>().data();
    const auto apply = [&](const T* input, T* output) { Block::Map(output) = function(Block::Map(input)); };
    parallel_for(x.size() / block_size, 8 * block_size, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin * block_size; i < end * block_size; i += block_size) apply(from + i, to + i);
    });
    if (const int64_t rest = x.size() % block_size; rest > 0) {
      std::array<T, block_size> padded{};
      std::copy_n(from + x.size() - rest, rest, padded.data());
      apply(padded.data(), padded.data());
      std::copy_n(padded.data(), rest, to + x.size() - rest);
    }
  });
  return result;
}

}  // namespace

Tensor sqrt(const Tensor& x) {
  return map_blocks(x, [](const auto& v) { return v.sqrt(); });
}

Tensor exp(const Tensor& x) {
  return map_blocks(x, [](const auto& v) { return v.exp(); });
}

Tensor tanh(const Tensor& x) {
  return map_blocks(x, [](const auto& v) { return v.tanh(); });
}

Tensor erf(const Tensor& x) {
  return map_blocks(x, [](const auto& v) { return v.erf(); });
}

Tensor sigmoid(const Tensor& x) {
  return map_blocks(x, [](const auto& v) { return v.logistic(); });
}

Tensor gelu(const Tensor& x) {
  return map_blocks(x, []<class Block>(const Block& v) {
    using T = Block::Scalar;
    return T(0.5) * v * (T(1) + (v * T(1 / std::numbers::sqrt2)).erf());
  });
}

Tensor tanh_gelu(const Tensor& x) {
  return map_blocks(x, []<class Block>(const Block& v) {
    using T = Block::Scalar;
    constexpr T scale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    return T(0.5) * v * (T(1) + (scale * (v + T(0.044715) * v.cube())).tanh());
  });
}

}  // namespace onnxfix::vector_math
