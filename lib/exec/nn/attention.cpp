#include "exec/nn/attention.h"

#include <array>
#include <cmath>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/nn/softmax.h"
#include "exec/vector_math.h"

namespace onnxfix {
namespace {

Tensor soft_capped(const Tensor& scores, float cap) {
  if (cap <= 0) return scores;
  const Tensor limit = scalar_like(scores, cap);
  return multiply(vector_math::tanh(divide(scores, limit)), limit);
}

Tensor softmax_with_sinks(const Tensor& scores, const Tensor& sinks) {
  const Shape column{scores.dim(0), scores.dim(1), scores.dim(2), 1};
  const Tensor extra = broadcast_to(along_axis(widened_like(scores, sinks), "the sinks", scores, 1), column);
  return slice(softmax(concat(std::array{scores, extra}, 3), 3), 3, 0, scores.dim(3));
}

}  // namespace

Tensor split_heads(const Tensor& x, int64_t heads) {
  require(x.rank() == 3 && heads > 0 && x.dim(2) % heads == 0, "{} can't be split into {} heads", x, heads);
  return transpose(x.reshaped({x.dim(0), x.dim(1), heads, x.dim(2) / heads}), {0, 2, 1, 3});
}

Tensor merge_heads(const Tensor& x) {
  return transpose(x, {0, 2, 1, 3}).reshaped({x.dim(0), x.dim(2), x.dim(1) * x.dim(3)});
}

Tensor after_past(const Tensor* past, const Tensor& heads) {
  if (!past) return heads;
  return concat(std::array{expect_shape(*past, "the past", {heads.dim(0), heads.dim(1), -1, heads.dim(3)}), heads}, 2);
}

Attended attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Scoring& scoring) {
  expect_shape(queries, "the query", {-1, -1, -1, -1});
  const int64_t batch = queries.dim(0), heads = queries.dim(1), length = queries.dim(2), size = queries.dim(3);
  expect_shape(keys, "the key", {batch, -1, -1, size});
  const int64_t groups = keys.dim(1), key_count = keys.dim(2);
  expect_shape(values, "the value", {batch, groups, key_count, -1});
  require(groups > 0 && heads % groups == 0, "{} heads don't make {} groups", heads, groups);

  const auto grouped = [&](const Tensor& x) { return x.reshaped({batch, groups, heads / groups * length, x.dim(3)}); };
  const auto ungrouped = [&](const Tensor& x) { return x.reshaped({batch, heads, length, x.dim(3)}); };
  const Tensor products = ungrouped(matmul(grouped(queries), keys, {.b = true}));
  const Tensor scaled = multiply(products, scalar_like(products, scoring.scale ? *scoring.scale : 1 / std::sqrt(size)));
  const Tensor capped = soft_capped(scaled, scoring.softcap);
  Tensor biased = capped;
  for (const Tensor& bias : scoring.biases)
    biased = add(biased, cast(expect_broadcast(bias, biased.shape()), biased.type()));
  biased = scoring.adjust_scores(biased);
  const Tensor weights =
      scoring.adjust_weights(scoring.sinks ? softmax_with_sinks(biased, *scoring.sinks) : softmax(biased, 3));
  return {ungrouped(matmul(grouped(weights), widened_like(weights, values))), scaled, capped, biased, weights};
}

Tensor mask_bias(const Tensor& queries, const Tensor& keys, const std::function<bool(int64_t, int64_t, int64_t)>& sees,
                 float penalty) {
  const int64_t length = queries.dim(2), key_count = keys.dim(2);
  const Scratch<float> bias({queries.dim(0), 1, length, key_count});
  parallel_each(bias.size(), 10, [&](int64_t i) {
    bias[i] = sees(i / key_count / length, i / key_count % length, i % key_count) ? 0 : penalty;
  });
  return bias.tensor();
}

Tensor causal_bias(const Tensor& queries, const Tensor& keys, int64_t past_length) {
  return mask_bias(queries, keys, [=](int64_t, int64_t query, int64_t key) { return key <= past_length + query; });
}

Tensor rotate(const Tensor& heads, const Tensor& cosines, const Tensor& sines, bool interleaved) {
  expect_shape(heads, "the input", {-1, -1, -1, -1});
  expect_shape(sines, "sin_cache", expect_shape(cosines, "cos_cache", {-1, heads.dim(2), -1}).shape());
  const int64_t pairs = cosines.dim(2);
  require(2 * pairs <= heads.dim(3), "a head of {} elements has no {} pairs", heads.dim(3), pairs);
  const auto every_pair = [&](int64_t member) {
    return Subarray::whole(heads.shape()).narrow(3, interleaved ? member : member * pairs, pairs, interleaved ? 2 : 1);
  };
  const Tensor x = extract(heads, every_pair(0)), y = extract(heads, every_pair(1));
  const Tensor cos = expect_broadcast(unsqueeze(cosines, 1), x.shape()), sin = unsqueeze(sines, 1);
  Tensor rotated = Tensor::uninitialized(heads.type(), heads.shape());
  copy_region(heads, Subarray::whole(heads.shape()), rotated, Subarray::whole(heads.shape()));
  copy_region(subtract(multiply(x, cos), multiply(y, sin)), Subarray::whole(x.shape()), rotated, every_pair(0));
  copy_region(add(multiply(x, sin), multiply(y, cos)), Subarray::whole(x.shape()), rotated, every_pair(1));
  return rotated;
}

Tensor rotate_to(const Tensor& positions, const Tensor& heads, const Tensor& cosines, const Tensor& sines,
                 bool interleaved) {
  for (const int64_t position : positions.values<int64_t>())
    require(position >= 0, "the position {} is negative", position);
  return rotate(heads, take(cosines, 0, positions), take(sines, 0, positions), interleaved);
}

}  // namespace onnxfix
