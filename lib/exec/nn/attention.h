#pragma once

// The one scaled dot-product attention, and the rotary embedding. "Heads" are [batch, heads, sequence, size].

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "ir/tensor.h"

namespace onnxfix {

/// From [batch, sequence, heads × size], and back.
Tensor split_heads(const Tensor& x, int64_t heads);
Tensor merge_heads(const Tensor& x);

/// The heads of the past, if there is one, followed by the new ones.
Tensor after_past(const Tensor* past, const Tensor& heads);

/// How queries and keys turn into weights.
struct Scoring {
  /// By default, 1 / sqrt(size).
  std::optional<float> scale;
  /// If positive, scores are squeezed into ±softcap.
  float softcap = 0;
  /// Each is added to the scores, which are [batch, heads, queries, keys].
  std::vector<Tensor> biases;
  /// For each head, the score of one more key, whose value is zero.
  std::optional<Tensor> sinks;
  /// Changes to make just before the softmax, and just after it.
  std::function<Tensor(const Tensor&)> adjust_scores = std::identity{}, adjust_weights = std::identity{};
};

/// The result, and the scores at each stage.
struct Attended {
  Tensor heads;
  Tensor scaled, capped, biased, weights;
};

/// Each head of the keys and values serves a group of neighbouring heads of the queries.
Attended attend(const Tensor& queries, const Tensor& keys, const Tensor& values, const Scoring& scoring);

constexpr float masked_out = -std::numeric_limits<float>::infinity();

/// A bias that is 0 where `sees(batch, query, key)`, and `penalty` elsewhere.
Tensor mask_bias(const Tensor& queries, const Tensor& keys, const std::function<bool(int64_t, int64_t, int64_t)>& sees,
                 float penalty = masked_out);
/// Each query sees the past, and the new keys up to its own.
Tensor causal_bias(const Tensor& queries, const Tensor& keys, int64_t past_length);

/// Rotates pairs from the start of each head by angles that are [batch or 1, sequence, pairs].
/// A pair's elements are neighbours if `interleaved`, and else in the two halves of the rotated part.
Tensor rotate(const Tensor& heads, const Tensor& cosines, const Tensor& sines, bool interleaved);
/// The same, with the angles looked up in [positions, pairs] by positions that are [batch or 1, sequence].
Tensor rotate_to(const Tensor& positions, const Tensor& heads, const Tensor& cosines, const Tensor& sines,
                 bool interleaved);

}  // namespace onnxfix
