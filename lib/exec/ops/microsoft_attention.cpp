// The attention ops that onnxruntime's optimizer fuses transformers into, as its CPU kernels compute them.

#include <numeric>

#include "exec/arithmetic.h"
#include "exec/layout.h"
#include "exec/nn/attention.h"
#include "exec/nn/loops.h"
#include "exec/nn/matrix_product.h"
#include "exec/nn/operands.h"
#include "exec/nn/quantized.h"

namespace onnxfix {
namespace {

void refuse(bool is_used, std::string_view feature) {
  if (is_used) throw Unsupported("{} is not supported", feature);
}

/// A scale of 0 asks for the default.
std::optional<float> scale_of(const Call& call) {
  const auto scale = call.attributes.get<float>("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

/// A mask has a flag for each key or for each query and key, or it lists where each sequence ends, and then
/// perhaps where it starts.
Tensor padding_bias(const Call& call, const Tensor& mask, const Tensor& queries, const Tensor& keys) {
  const int64_t batches = queries.dim(0), length = queries.dim(2), key_count = keys.dim(2);
  const auto penalty = call.attributes.get<float>("mask_filter_value", -10000);
  if (mask.rank() == 1) {
    const bool has_starts = mask.size() == 2 * batches;
    const auto bounds = expect_shape(mask, "the mask", {has_starts ? 2 * batches : batches}).values<int32_t>();
    const auto sees = [&](int64_t batch, int64_t, int64_t key) {
      return key < bounds[batch] && (!has_starts || key >= bounds[batches + batch]);
    };
    return mask_bias(queries, keys, sees, penalty);
  }
  refuse(mask.rank() == 4, "a mask of rank 4");
  const Tensor flags = expect_broadcast(mask.rank() == 2 ? unsqueeze(mask, 1) : mask, {batches, length, key_count});
  return map_elements<int32_t>(unsqueeze(flags, -3), [=](int32_t flag) { return flag > 0 ? 0 : penalty; });
}

Scoring scoring_of(const Call& call, const Tensor& queries, const Tensor& keys, int64_t past_length, const Tensor* mask,
                   const Tensor* bias) {
  Scoring scoring{scale_of(call)};
  if (mask) scoring.biases.push_back(padding_bias(call, *mask, queries, keys));
  if (call.attributes.flag("unidirectional") && queries.dim(2) > 1) {
    // The lowest float takes the place of the padding's penalty. That shows in a row where every key is hidden.
    const Tensor padding = mask ? scoring.biases.back() : Tensor::scalar(0.0F);
    const auto overwrite = [](float causal, float penalty) {
      return causal == masked_out ? std::numeric_limits<float>::lowest() : penalty;
    };
    scoring.biases = {map_elements<float, float>(causal_bias(queries, keys, past_length), padding, overwrite)};
  }
  if (bias) scoring.biases.push_back(*bias);
  return scoring;
}

/// Self-attention on queries, keys and values that lie side by side. The past holds keys and values, stacked.
Outputs attend_to_projection(const Call& call, const Tensor& projection, const Tensor* mask, const Tensor* past,
                             const Tensor* bias) {
  refuse(call.attributes.flag("past_present_share_buffer"), "past_present_share_buffer");
  refuse(call.attributes.flag("do_rotary"), "do_rotary");
  const Ints sizes = call.attributes.get<Ints>("qkv_hidden_sizes", Ints(3, projection.dim(-1) / 3));
  require(sizes.size() == 3, "qkv_hidden_sizes must have 3 entries");
  std::vector<Tensor> parts = split(plus_bias(projection, call.optional(2)), -1, sizes);
  for (Tensor& part : parts) part = split_heads(part, call.attributes.get<int64_t>("num_heads"));
  for (int64_t i = 0; past && i < 2; ++i) {
    const Tensor half = select(expect_shape(*past, "the past", {2, -1, -1, -1, -1}), 0, i);
    parts[1 + i] = after_past(&half, parts[1 + i]);
  }
  const Scoring scoring = scoring_of(call, parts[0], parts[1], past ? past->dim(3) : 0, mask, bias);
  Outputs outputs = merge_heads(attend(parts[0], parts[1], parts[2], scoring).heads);
  if (call.wants(1)) outputs.emplace_back(stack(std::span(parts).subspan(1), 0));
  return outputs;
}

Outputs packed_attention(const Call& call) {
  const Tensor projection = matmul(call[0], expect_shape(call[1], "the weights", {-1, -1}));
  return attend_to_projection(call, projection, call.optional(3), call.optional(4), call.optional(5));
}

Outputs quantized_attention(const Call& call) {
  const Tensor projection = scaled_product(quantized(call, 0, 3, 6), quantized(call, 1, 4, 7));
  return attend_to_projection(call, projection, call.optional(5), call.optional(8), nullptr);
}

Outputs multi_head_attention(const Call& call) {
  refuse(call.has(8) || call.has(9), "a cache that is shared with the past");
  require(call.has(6) == call.has(7), "it takes both past_key and past_value, or neither");
  const auto head_count = call.attributes.get<int64_t>("num_heads");
  int64_t bias_offset = 0;
  // Operand 0, 1 or 2 may be packed into an earlier input, as [batch, sequence, heads, operands, size].
  const auto operand = [&](size_t index) {
    const size_t input = call.has(index) ? index : call.has(1) ? 1 : 0;
    Tensor x = call[input];
    if (input != index || x.rank() == 5) {
      x = select(expect_shape(x, "the packed input", {-1, -1, head_count, 3 - int64_t(input), -1}), 3,
                 int64_t(index - input));
      x = x.reshaped({x.dim(0), x.dim(1), x.dim(2) * x.dim(3)});
    }
    // Keys and values that come as heads have their bias already.
    if (x.rank() == 4 && index > 0) return x;
    if (call.has(3)) x = add(x, along_axis(slice(call[3], 0, bias_offset, bias_offset + x.dim(-1)), "the bias", x, -1));
    bias_offset += x.dim(-1);
    return split_heads(x, head_count);
  };
  const Tensor queries = operand(0);
  const Tensor keys = after_past(call.optional(6), operand(1));
  const Tensor values = after_past(call.optional(7), operand(2));
  const int64_t past_length = call.has(6) ? call[6].dim(2) : 0;
  const Attended result =
      attend(queries, keys, values, scoring_of(call, queries, keys, past_length, call.optional(4), call.optional(5)));
  return {merge_heads(result.heads), keys, values, result.biased};
}

/// For each sequence, `length` successive positions from its start on.
Tensor positions_from(const Ints& starts, int64_t length) {
  const Scratch<int64_t> steps({length});
  std::iota(steps.data(), steps.data() + length, int64_t{0});
  return add(unsqueeze(Tensor::list(starts), 1), steps.tensor());
}

/// Position ids have one for each token, or only the first.
Tensor positions_of(const Tensor& ids, int64_t length) {
  return ids.size() == 1 ? positions_from(ids.ints(), length) : expect_shape(ids, "position_ids", {-1, length});
}

/// A cache of `capacity` positions: what counts of each sequence's past, then its new heads, then zeros.
Tensor updated_cache(const Tensor* past, const Ints& past_lengths, const Tensor& heads, int64_t capacity) {
  Tensor cache(heads.type(), {heads.dim(0), heads.dim(1), capacity, heads.dim(3)});
  if (past) expect_shape(*past, "the past", {heads.dim(0), heads.dim(1), -1, heads.dim(3)});
  for (int64_t batch = 0; batch < heads.dim(0); ++batch) {
    const auto copy = [&](const Tensor& source, int64_t start, int64_t count) {
      require_same_type(source, cache);
      require(count <= source.dim(2) && start + count <= capacity, "seqlens_k doesn't fit the cache");
      copy_region(source, Subarray::whole(source.shape()).narrow(0, batch, 1).narrow(2, 0, count), cache,
                  Subarray::whole(cache.shape()).narrow(0, batch, 1).narrow(2, start, count));
    };
    if (past) copy(*past, 0, past_lengths[batch]);
    copy(heads, past_lengths[batch], heads.dim(2));
  }
  return cache;
}

std::vector<Tensor> grouped_operands(const Call& call) {
  const auto heads = call.attributes.get<int64_t>("num_heads"), groups = call.attributes.get<int64_t>("kv_num_heads");
  if (call.has(1)) return {split_heads(call[0], heads), split_heads(call[1], groups), split_heads(call[2], groups)};
  require(groups > 0 && heads >= groups && heads <= call[0].dim(-1), "the numbers of heads don't fit the query");
  return split(split_heads(call[0], heads + 2 * groups), 1, {heads, groups, groups});
}

Outputs group_query_attention(const Call& call) {
  const Attributes& attributes = call.attributes;
  refuse(call.has(12) || call.has(13), "a quantized cache");
  refuse(call.wants(3), "output_qk");
  std::vector<Tensor> operands = grouped_operands(call);
  const int64_t batches = operands[0].dim(0), length = operands[0].dim(2), total_length = call[6].only_int();
  for (const Tensor& operand : operands) expect_shape(operand, "an operand", {batches, -1, length, -1});

  // seqlens_k has each sequence's last position. A first prompt has no past, and may end in padding.
  const auto lasts = call[5].reshaped({batches}).values<int32_t>();
  Ints past_lengths;
  for (const int64_t last : lasts) {
    past_lengths.push_back(total_length == length ? 0 : last + 1 - length);
    require(last >= 0 && past_lengths.back() >= 0, "seqlens_k can't hold {}", last);
  }
  if (attributes.flag("do_rotary")) {
    const Tensor positions = call.has(9) ? positions_of(call[9], length) : positions_from(past_lengths, length);
    for (Tensor& x : std::span(operands).first(2))
      x = rotate_to(positions, x, call[7], call[8], attributes.flag("rotary_interleaved"));
  }
  const int64_t capacity = std::max(total_length, call.has(3) ? call[3].dim(2) : 0);
  const Tensor keys = updated_cache(call.optional(3), past_lengths, operands[1], capacity);
  const Tensor values = updated_cache(call.optional(4), past_lengths, operands[2], capacity);

  const Tensor used_keys = slice(keys, 2, 0, total_length);
  const auto window = attributes.get<int64_t>("local_window_size", -1);
  Scoring scoring{scale_of(call), attributes.get<float>("softcap", 0)};
  scoring.biases.push_back(mask_bias(operands[0], used_keys, [&](int64_t batch, int64_t query, int64_t key) {
    const int64_t age = past_lengths[batch] + query - key;
    return age >= 0 && (window < 0 || age < window) && key <= lasts[batch];
  }));
  if (call.has(10)) scoring.biases.push_back(call[10]);
  if (attributes.get<int64_t>("smooth_softmax", 0) == 1)
    scoring.sinks = Tensor(DataType::float32, {operands[0].dim(1)});
  if (call.has(11)) scoring.sinks = call[11];
  return {merge_heads(attend(operands[0], used_keys, slice(values, 2, 0, total_length), scoring).heads), keys, values};
}

Outputs microsoft_rotary_embedding(const Call& call) {
  refuse(call.attributes.flag("is_packed_batching"), "is_packed_batching");
  const Tensor& x = call[0];
  const int64_t rotated_size = 2 * expect_shape(call[2], "cos_cache", {-1, -1}).dim(1);
  const auto stated_size = call.attributes.get<int64_t>("rotary_embedding_dim", 0);
  require(rotated_size > 0 && (stated_size == 0 || stated_size == rotated_size),
          "cos_cache doesn't fit rotary_embedding_dim");
  const int64_t head_count = stated_size == 0 ? x.dim(-1) / rotated_size : call.attributes.get<int64_t>("num_heads", 0);
  const Tensor heads = x.rank() == 4 ? x : split_heads(x, head_count);
  const Tensor y =
      rotate_to(positions_of(call[1], heads.dim(2)), heads, call[2], call[3], call.attributes.flag("interleaved"));
  return x.rank() == 4 ? y : merge_heads(y);
}

}  // namespace

KernelTable microsoft_attention_kernels() {
  return {
      {"com.microsoft.Attention", 1, in_float32<packed_attention>},
      {"com.microsoft.GroupQueryAttention", 1, in_float32<group_query_attention>},
      {"com.microsoft.MultiHeadAttention", 1, in_float32<multi_head_attention>},
      {"com.microsoft.QAttention", 1, in_float32<quantized_attention>},
      {"com.microsoft.RotaryEmbedding", 1, in_float32<microsoft_rotary_embedding>},
  };
}

}  // namespace onnxfix
