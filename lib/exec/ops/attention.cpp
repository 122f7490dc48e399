// The standard's Attention, FlexAttention and RotaryEmbedding.

#include "exec/nn/attention.h"

#include <array>

#include "exec/broadcast.h"
#include "exec/layout.h"
#include "exec/nn/loops.h"
#include "exec/nn/operands.h"

namespace onnxfix {
namespace {

Tensor heads_of(const Call& call, size_t input, std::string_view count_attribute) {
  const Tensor& x = call[input];
  return x.rank() == 4 ? x : split_heads(x, call.attributes.get<int64_t>(count_attribute));
}

/// The keys that a short mask doesn't reach are masked out.
Tensor bias_of_mask(const Tensor& mask, int64_t key_count) {
  // As in onnxruntime, a query that sees no key gets the mean of the values, and not NaN.
  constexpr float hidden = std::numeric_limits<float>::lowest();
  Tensor bias =
      mask.type() == DataType::boolean ? map_elements<bool>(mask, [](bool sees) { return sees ? 0 : hidden; }) : mask;
  if (bias.rank() == 0 || bias.dim(-1) >= key_count) return bias;
  Shape missing = bias.shape();
  missing.back() = key_count - missing.back();
  const DataType type = bias.type() == DataType::float64 ? DataType::float64 : DataType::float32;
  return concat(std::array{cast(bias, type), cast(Scratch<float>(missing, masked_out).tensor(), type)}, -1);
}

Outputs attention(const Call& call) {
  require(call[1].rank() == call[0].rank() && call[2].rank() == call[0].rank(), "Q, K and V differ in rank");
  require(call.has(4) == call.has(5), "it takes both past_key and past_value, or neither");
  const Tensor queries = heads_of(call, 0, "q_num_heads");
  const Tensor keys = after_past(call.optional(4), heads_of(call, 1, "kv_num_heads"));
  const Tensor values = after_past(call.optional(5), heads_of(call, 2, "kv_num_heads"));
  require(queries.size() > 0 && keys.size() > 0, "it takes at least one query and one key");

  Scoring scoring{call.attributes.optional<float>("scale"), call.attributes.get<float>("softcap", 0)};
  if (call.has(3)) scoring.biases.push_back(bias_of_mask(call[3], keys.dim(2)));
  if (call.attributes.flag("is_causal"))
    scoring.biases.push_back(causal_bias(queries, keys, call.has(4) ? call[4].dim(2) : 0));
  if (call.has(6)) {
    const Ints lengths = expect_shape(call[6], "nonpad_kv_seqlen", {queries.dim(0)}).ints();
    scoring.biases.push_back(
        mask_bias(queries, keys, [&](int64_t batch, int64_t, int64_t key) { return key < lengths[batch]; }));
  }

  const auto [heads, scaled, capped, biased, weights] = attend(queries, keys, values, scoring);
  Outputs outputs{cast(call[0].rank() == 4 ? heads : merge_heads(heads), queries.type()), keys, values};
  if (call.wants(3)) {
    const auto stage = call.attributes.get<int64_t>("qk_matmul_output_mode", 0);
    require(stage >= 0 && stage <= 3, "qk_matmul_output_mode can't be {}", stage);
    outputs.emplace_back(cast(std::array{scaled, capped, biased, weights}[stage], queries.type()));
  }
  return outputs;
}

Outputs flex_attention(const Call& call) {
  const auto by_subgraph = [&](const char* attribute) {
    return [&call, attribute](const Tensor& x) {
      const auto graph = call.attributes.optional<Graph*>(attribute);
      if (!graph) return x;
      const auto type =
          static_cast<DataType>(call.attributes.get<int64_t>("softmax_precision", std::to_underlying(x.type())));
      require(is_float(type), "softmax_precision must be a float type");
      const std::vector<Datum> results = call.run(**graph, std::array{Datum(cast(x, type))});
      require(results.size() == 1, "{} must have one output", attribute);
      return widened_like(x, expect_shape(results[0].tensor(), attribute, x.shape()));
    };
  };
  const Scoring scoring{.scale = call.attributes.optional<float>("scale"),
                        .adjust_scores = by_subgraph("score_mod"),
                        .adjust_weights = by_subgraph("prob_mod")};
  return cast(attend(call[0], call[1], call[2], scoring).heads, call[0].type());
}

Outputs rotary_embedding(const Call& call) {
  const Tensor heads = heads_of(call, 0, "num_heads");
  const auto size = call.attributes.get<int64_t>("rotary_embedding_dim", 0);
  const int64_t rotated_size = size == 0 ? heads.dim(3) : size;
  require(2 * call[1].dim(-1) == rotated_size, "{} angles can't rotate {} elements", call[1].dim(-1), rotated_size);
  const bool interleaved = call.attributes.flag("interleaved");
  const Tensor y = call.has(3) ? rotate_to(call[3], heads, call[1], call[2], interleaved)
                               : rotate(heads, call[1], call[2], interleaved);
  return call[0].rank() == 4 ? y : merge_heads(y);
}

}  // namespace

KernelTable attention_kernels() {
  return {
      {"Attention", 23, in_float32<attention>},
      {"RotaryEmbedding", 23, in_float32<rotary_embedding>},
      {"ai.onnx.preview.FlexAttention", 1, flex_attention},
  };
}

}  // namespace onnxfix
