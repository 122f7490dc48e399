// Ops that draw random numbers.

#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <random>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/operands.h"
#include "exec/reduction.h"
#include "exec/vector_math.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// Doubles in [0, 1). C++ fixes what the engine gives, but not what its distributions make of that.
Tensor draw_uniform(const Call& call, const Shape& shape) {
  const Attribute* given = call.attributes.find("seed");
  const auto* whole = given ? std::get_if<int64_t>(&given->value) : nullptr;
  const uint64_t seed = whole   ? *whole
                        : given ? std::bit_cast<uint32_t>(call.attributes.get<float>("seed"))
                                : call.stream.seed;
  std::mt19937 engine(static_cast<uint32_t>((seed ^ seed >> 32) + call.stream.turn * 0x9e3779b9));
  Tensor result = Tensor::uninitialized(DataType::float64, shape);
  // 53 bits from two draws, as in NumPy, whose stream the standard's tests of Dropout expect.
  for (double& number : result.mutable_values<double>()) {
    const uint64_t high = engine() >> 5;
    number = static_cast<double>(high << 26 | engine() >> 6) * 0x1p-53;
  }
  return result;
}

Tensor uniform(const Call& call, const Shape& shape) {
  const double low = call.attributes.get<float>("low", 0), high = call.attributes.get<float>("high", 1);
  // No more bits than a float has, or rounding could reach the upper bound.
  return map_elements<double>(draw_uniform(call, shape),
                              [=](double u) { return low + (high - low) * std::floor(u * 0x1p24) * 0x1p-24; });
}

/// By the Box-Muller transform.
Tensor normal(const Call& call, const Shape& shape) {
  const double mean = call.attributes.get<float>("mean", 0), scale = call.attributes.get<float>("scale", 1);
  const Tensor pairs = draw_uniform(call, {2, element_count(shape)});
  const auto transform = [=](double u, double v) {
    return mean + scale * std::sqrt(-2 * std::log1p(-u)) * std::cos(2 * std::numbers::pi * v);
  };
  return map_elements<double, double>(select(pairs, 0, 0), select(pairs, 0, 1), transform, 50).reshaped(shape);
}

using Distribution = Tensor (*)(const Call&, const Shape&);

template <Distribution draw>
Outputs of_shape(const Call& call) {
  return cast(draw(call, call.attributes.get<Ints>("shape")), type_attribute(call, "dtype", DataType::float32));
}

template <Distribution draw>
Outputs like_input(const Call& call) {
  return cast(draw(call, call[0].shape()), type_attribute(call, "dtype", call[0].type()));
}

Tensor bernoulli(const Call& call, const Shape& shape) {
  return map_elements<double, double>(draw_uniform(call, shape), cast(call[0], DataType::float64), std::less{});
}

Outputs multinomial(const Call& call) {
  const Tensor logits = cast(call[0], DataType::float64);
  require(logits.rank() == 2 && logits.dim(1) > 0, "it takes a batch of one or more classes");
  const int64_t classes = logits.dim(1), samples = call.attributes.get<int64_t>("sample_size", 1);
  Tensor weights = vector_math::exp(subtract(logits, reduce_max(logits, {1})));
  Tensor draws = draw_uniform(call, {logits.dim(0), samples});
  for (int64_t row = 0; row < logits.dim(0); ++row) {
    const std::span bounds = weights.mutable_values<double>().subspan(row * classes, classes);
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    require(bounds.back() > 0, "row {} has no finite probabilities", row);
    for (double& draw : draws.mutable_values<double>().subspan(row * samples, samples)) {
      draw = static_cast<double>(std::upper_bound(bounds.begin(), bounds.end() - 1, draw * bounds.back()) -
                                 bounds.begin());
    }
  }
  return cast(draws, type_attribute(call, "dtype", DataType::int32));
}

Outputs drop(const Call& call, bool training, DataType mask_type) {
  const Tensor& x = call[0];
  if (!training && !call.wants(1)) return x;
  if (!training) return {x, broadcast_to(cast(Tensor::scalar(true), mask_type), x.shape())};
  const double ratio = call.has(1) ? call[1].only_double() : call.attributes.get<float>("ratio", 0.5F);
  require(ratio >= 0 && ratio < 1, "the ratio {} is not in [0, 1)", ratio);
  const Tensor kept = map_elements<double>(draw_uniform(call, x.shape()), [=](double u) { return u >= ratio; });
  const Tensor factors = choose(kept, Tensor::scalar(1 / (1 - ratio)), Tensor::scalar(0.0));
  return {cast(multiply(cast(x, DataType::float64), factors), x.type()), cast(kept, mask_type)};
}

bool is_training(const Call& call) { return call.has(2) && call[2].only_double() != 0; }

Outputs dropout_unless_test(const Call& call) { return drop(call, !call.attributes.flag("is_test"), call[0].type()); }
Outputs dropout_with_number_mask(const Call& call) { return drop(call, is_training(call), call[0].type()); }
Outputs dropout(const Call& call) { return drop(call, is_training(call), DataType::boolean); }

}  // namespace

KernelTable random_kernels() {
  return {
      {"Bernoulli", 15, like_input<bernoulli>},
      {"Dropout", 1, dropout_unless_test},
      {"Dropout", 7, dropout_with_number_mask},
      {"Dropout", 10, dropout},
      {"Multinomial", 7, multinomial},
      {"RandomNormal", 1, of_shape<normal>},
      {"RandomNormalLike", 1, like_input<normal>},
      {"RandomUniform", 1, of_shape<uniform>},
      {"RandomUniformLike", 1, like_input<uniform>},
  };
}

}  // namespace onnxfix
