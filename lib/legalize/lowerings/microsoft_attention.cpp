// onnxruntime's fused attention ops. Heads are [batch, head, position, size], and scores are computed in float32.

#include <limits>

#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

using enum DataType;

constexpr double lowest_score = std::numeric_limits<float>::lowest();

Value& index(Sketch& s, int64_t number) { return s.constant(Tensor::scalar(number)); }

int64_t head_count(const Sketch& s, const char* attribute = "num_heads") {
  const auto count = s.attributes.get<int64_t>(attribute);
  require(count > 0 && count < slice_end, "{} is {}", attribute, count);
  return count;
}

Value& split_heads(Sketch& s, Value& x, int64_t heads) {
  const auto width = s.analysis().type(x).size(2);
  return transposed(s, reshaped(s, x, {0, 0, heads, width ? *width / heads : -1}), {0, 2, 1, 3});
}

Value& merge_heads(Sketch& s, Value& heads) { return reshaped(s, transposed(s, heads, {0, 2, 1, 3}), {0, 0, -1}); }

Value& after_past(Sketch& s, Value* past, Value& heads) { return past ? concatenated(s, {past, heads}, 2) : heads; }

Value& scores_of(Sketch& s, Value& queries, Value& keys) {
  Value& products = s("MatMul", {widened(s, queries), transposed(s, widened(s, keys), {0, 1, 3, 2})});
  if (const auto scale = s.attributes.get<float>("scale", 0); scale != 0) return times(s, products, scale);
  return s("Div", {products, s("Sqrt", {s.cast(length_of(s, queries, 3), float32)})});
}

/// A sink is one more score for each head, which takes its share of the attention but has no value.
Value& weighted(Sketch& s, Value& scores, Value& values, Value* sinks = nullptr) {
  Operands all{scores};
  if (sinks) {
    Value& shape = s("Shape", {slice_of(s, scores, 3, 0, 1)});
    all.emplace_back(s("Expand", {reshaped(s, widened(s, *sinks), {-1, 1, 1}), shape}));
  }
  Value* shares = &s("Softmax", {concatenated(s, all, 3)}, {{"axis", int64_t{3}}});
  if (sinks) shares = &slice_of(s, *shares, 3, 0, -1);
  Value& heads = s("MatMul", {shares, widened(s, values)});
  return merge_heads(s, narrowed_like(s, heads, values));
}

/// What to add to the scores: the penalty where a key is hidden, and elsewhere `others` or 0.
Value& penalties(Sketch& s, Value& hidden, double penalty, Value* others = nullptr) {
  return s("Where", {hidden, s.scalar(float32, penalty), others ? others : &s.scalar(float32, 0)});
}

/// Which keys a mask hides. It has a flag for each key or for each query and key, or it lists where each sequence
/// ends, and then perhaps where it starts.
Value& hidden_by(Sketch& s, Value& mask, Value& keys) {
  const int64_t rank = s.rank(mask);
  if (rank == 2 || rank == 3)
    return unsqueezed(s, s("Less", {mask, s.like(mask, 1)}), rank == 2 ? Ints{1, 2} : Ints{1});
  if (rank != 1) s.decline("its mask has rank {}", rank);
  Value& batches = unsqueezed(s, length_of(s, keys, 0), {0});
  Value& positions = count_to(s, length_of(s, keys, 2));
  // Zeros stand in for starts that aren't there.
  Value& bounds = s.cast(concatenated(s, {mask, times(s, mask, 0)}, 0), int64);
  const auto part = [&](Value& from, Value& to) { return &reshaped(s, s("Slice", {bounds, from, to}), {-1, 1, 1, 1}); };
  Value& past_end = s("Not", {s("Less", {positions, part(s.ints({0}), batches)})});
  return s("Or", {past_end, s("Less", {positions, part(batches, times(s, batches, 2))})});
}

Value& attended(Sketch& s, Value& queries, Value& keys, Value& values, Value* past_keys, Value* mask, Value* bias) {
  Value& scores = plus(s, scores_of(s, queries, keys), bias ? &widened(s, *bias) : nullptr);
  Value* masking = nullptr;
  if (mask) masking = &penalties(s, hidden_by(s, *mask, keys), s.attributes.get<float>("mask_filter_value", -10000));
  if (s.attributes.flag("unidirectional")) {
    Value& times_of_queries =
        plus(s, count_to(s, length_of(s, queries, 2)), past_keys ? &length_of(s, *past_keys, 2) : nullptr);
    Value& ahead = s("Greater", {count_to(s, length_of(s, keys, 2)), unsqueezed(s, times_of_queries, {1})});
    // A single query sees everything.
    Value& hidden = s("And", {ahead, s("Greater", {length_of(s, queries, 2), index(s, 1)})});
    // The lowest float takes the place of the padding's penalty. That shows in a row where every key is hidden.
    masking = &penalties(s, hidden, lowest_score, masking);
  }
  return weighted(s, plus(s, scores, masking), values);
}

/// Queries, keys and values lie side by side. The past holds keys and values, stacked.
Operands attend_to_projection(Sketch& s, Value& product, Value* mask, Value* past, Value* bias) {
  for (const char* feature : {"do_rotary", "past_present_share_buffer"}) {
    if (s.attributes.flag(feature)) s.decline("it has {}", feature);
  }
  Value& projection = plus(s, product, s.optional_input(2));
  const Ints sizes = s.attributes.get<Ints>("qkv_hidden_sizes", Ints(3, s.size(s.input(1), 1) / 3));
  require(sizes.size() == 3, "qkv_hidden_sizes must have 3 entries");
  const Node& parts = s.node("Split", {projection}, {{"axis", int64_t{2}}, {"split", sizes}}, 3);
  const auto heads = [&](size_t part) -> Value& { return split_heads(s, *parts.output(part), head_count(s)); };
  Value* past_keys = past ? &s("Gather", {past, index(s, 0)}) : nullptr;
  Value* past_values = past ? &s("Gather", {past, index(s, 1)}) : nullptr;
  Value& keys = after_past(s, past_keys, heads(1));
  Value& values = after_past(s, past_values, heads(2));
  Value& y = attended(s, heads(0), keys, values, past_keys, mask, bias);
  return {y, concatenated(s, {unsqueezed(s, keys, {0}), unsqueezed(s, values, {0})}, 0)};
}

Operands attention(Sketch& s) {
  Value& product = s("MatMul", {s.input(0), s.input(1)});
  return attend_to_projection(s, product, s.optional_input(3), s.optional_input(4), s.optional_input(5));
}

Operands quantized_attention(Sketch& s) {
  Value& product = s({"MatMulIntegerToFloat", "com.microsoft"},
                     {s.input(0), s.input(1), s.input(3), s.input(4), s.optional_input(6), s.optional_input(7)});
  return attend_to_projection(s, product, s.optional_input(5), s.optional_input(8), nullptr);
}

Operands multi_head_attention(Sketch& s) {
  if (s.optional_input(8) || s.optional_input(9)) s.decline("its cache is shared with the past");
  int64_t offset = 0;
  const auto heads = [&](size_t part) -> Value& {
    Value* x = &s.input(part);
    // Keys and values that come as heads have their bias already.
    if (s.rank(*x) == 4 && part > 0) return *x;
    if (s.rank(*x) != 3) s.decline("its operands are packed");
    if (Value* bias = s.optional_input(3)) {
      const int64_t start = std::exchange(offset, offset + s.size(*x, 2));
      x = &plus(s, *x, &slice_of(s, *bias, 0, start, offset));
    }
    return split_heads(s, *x, head_count(s));
  };
  Value& queries = heads(0);
  Value& keys = after_past(s, s.optional_input(6), heads(1));
  Value& values = after_past(s, s.optional_input(7), heads(2));
  return {attended(s, queries, keys, values, s.optional_input(6), s.optional_input(4), s.optional_input(5)), keys,
          values};
}

/// `positions` are [batch or 1, position]. The caches are the inputs from `cos_cache` on.
Value& rotated(Sketch& s, Value& heads, Value& positions, size_t cos_cache, bool interleaved) {
  const int64_t half = s.size(s.input(cos_cache), 1);
  const auto table = [&](size_t input) {
    return &unsqueezed(s, widened(s, s("Gather", {s.input(input), positions})), {1, interleaved ? 4 : 3});
  };
  Value* cos = table(cos_cache);
  Value* sin = table(cos_cache + 1);
  const int64_t axis = interleaved ? 4 : 3;
  Value& x = widened(s, heads);
  Value& pairs =
      reshaped(s, slice_of(s, x, 3, 0, 2 * half), interleaved ? Ints{0, 0, 0, half, 2} : Ints{0, 0, 0, 2, half});
  Value& real = slice_of(s, pairs, axis, 0, 1);
  Value& imaginary = slice_of(s, pairs, axis, 1, 2);
  Value& turned = concatenated(s,
                               {s("Sub", {s("Mul", {real, cos}), s("Mul", {imaginary, sin})}),
                                s("Add", {s("Mul", {real, sin}), s("Mul", {imaginary, cos})})},
                               axis);
  Operands parts{reshaped(s, turned, {0, 0, 0, 2 * half})};
  if (s.analysis().type(x).size(3) == 2 * half) return narrowed_like(s, *parts[0].value, heads);
  parts.emplace_back(slice_of(s, x, 3, 2 * half, slice_end));
  return narrowed_like(s, concatenated(s, parts, 3), heads);
}

/// Position ids have one for each token, or only the first.
Value& positions_of(Sketch& s, Value& ids, Value& heads) {
  Value& steps = unsqueezed(s, count_to(s, length_of(s, heads, 2)), {0});
  return s("Add", {ids, s("Mul", {steps, s.cast(s("Equal", {s("Size", {ids}), index(s, 1)}), int64)})});
}

Operands rotary_embedding(Sketch& s) {
  if (s.attributes.flag("is_packed_batching")) s.decline("its batch is packed");
  Value& x = s.input(0);
  const auto turn = [&](Value& heads) -> Value& {
    return rotated(s, heads, positions_of(s, s.input(1), heads), 2, s.attributes.flag("interleaved"));
  };
  if (s.rank(x) == 4) return {turn(x)};
  if (s.attributes.get<int64_t>("rotary_embedding_dim", 0) != 0) {
    return {merge_heads(s, turn(split_heads(s, x, head_count(s))))};
  }
  Value& heads = transposed(s, reshaped(s, x, {0, 0, -1, 2 * s.size(s.input(2), 1)}), {0, 2, 1, 3});
  return {merge_heads(s, turn(heads))};
}

/// Each sequence has a past of its own length, which its new heads follow. The rest of the cache is zeros.
class Cache {
 public:
  Cache(Sketch& s, Value& queries) : s_(s), total_(s.cast(reshaped(s, s.input(6), {}), int64)) {
    Value& length = length_of(s, queries, 2);
    ends = &s("Add", {s.cast(reshaped(s, s.input(5), {-1, 1}), int64), index(s, 1)});
    // A first prompt has no past, and may end in padding.
    starts = &s("Where", {s("Equal", {total_, length}), index(s, 0), s("Sub", {ends, length})});
  }

  Value& updated(Value* past, Value& heads) const {
    Sketch& s = s_;
    Value& length = length_of(s, heads, 2);
    Value& kept = past ? length_of(s, *past, 2) : index(s, 0);
    Value& slots = count_to(s, s("Where", {s("Less", {kept, total_}), total_, kept}));
    Value& steps = s("Sub", {slots, starts});
    Value& later = s("Add", {kept, s("Where", {s("Less", {steps, length}), steps, length})});
    Value& sources = unsqueezed(s, s("Where", {s("Less", {slots, starts}), slots, later}), {1, 3});
    Value& pool = after_past(s, past, padded(s, heads, {0, 0, 0, 0, 0, 0, 1, 0}, 0));
    Value& shape = s("Add", {s("Mul", {s("Shape", {heads}), s.ints({1, 1, 0, 1})}), s.ints({0, 0, 1, 0})});
    return s("GatherElements", {pool, s("Expand", {sources, shape})}, {{"axis", int64_t{2}}});
  }

  /// The part that counts, with each head repeated for the queries that share it.
  Value& for_queries(Value& cache, int64_t heads, int64_t groups) const {
    Value& used = s_("Slice", {cache, s_.ints({0}), unsqueezed(s_, total_, {0}), s_.ints({2})});
    if (heads == groups) return used;
    Ints group_of;
    for (int64_t head = 0; head < heads; ++head) group_of.push_back(head / (heads / groups));
    return s_("Gather", {used, s_.ints(group_of)}, {{"axis", int64_t{1}}});
  }

  /// Of the new positions in each sequence, as [batch, 1].
  Value* starts;
  Value* ends;

 private:
  Sketch& s_;
  Value& total_;
};

Operands group_query_attention(Sketch& s) {
  if (s.optional_input(12) || s.optional_input(13)) s.decline("its cache is quantized");
  const int64_t heads = head_count(s), groups = head_count(s, "kv_num_heads");
  constexpr int64_t max_heads = 1 << 16;
  require(heads % groups == 0 && heads < max_heads, "{} heads don't make {} groups", heads, groups);
  std::vector<Value*> operands;
  if (s.optional_input(1)) {
    for (const size_t i : {0, 1, 2}) operands.push_back(&split_heads(s, s.input(i), i == 0 ? heads : groups));
  } else {
    const Attributes sizes{{"axis", int64_t{1}}, {"split", Ints{heads, groups, groups}}};
    operands.assign_range(s.node("Split", {split_heads(s, s.input(0), heads + 2 * groups)}, sizes, 3).outputs());
  }
  const Cache cache(s, *operands[0]);
  Value& steps = s("Add", {cache.starts, count_to(s, length_of(s, *operands[0], 2))});
  if (s.attributes.flag("do_rotary")) {
    Value& positions = s.optional_input(9) ? positions_of(s, s.input(9), *operands[0]) : steps;
    for (const size_t i : {0, 1}) {
      operands[i] = &rotated(s, *operands[i], positions, 7, s.attributes.flag("rotary_interleaved"));
    }
  }
  Value& keys = cache.updated(s.optional_input(3), *operands[1]);
  Value& values = cache.updated(s.optional_input(4), *operands[2]);
  Value& seen_keys = cache.for_queries(keys, heads, groups);

  Value* scores = &scores_of(s, *operands[0], seen_keys);
  if (const auto cap = s.attributes.get<float>("softcap", 0); cap != 0) {
    scores = &times(s, s("Tanh", {times(s, *scores, 1.0 / cap)}), cap);
  }
  if (s.optional_input(10)) scores = &plus(s, *scores, &widened(s, s.input(10)));
  Value& slots = count_to(s, length_of(s, seen_keys, 2));
  Value& ages = s("Sub", {unsqueezed(s, steps, {1, 3}), slots});
  Value* hidden =
      &s("Or", {s("Less", {ages, index(s, 0)}), s("Not", {s("Less", {slots, unsqueezed(s, *cache.ends, {1, 3})})})});
  if (const auto window = s.attributes.get<int64_t>("local_window_size", -1); window >= 0) {
    hidden = &s("Or", {hidden, s("Greater", {ages, index(s, window - 1)})});
  }
  Value& masked = s("Add", {scores, penalties(s, *hidden, lowest_score)});
  Value* sinks = s.optional_input(11);
  if (!sinks && s.attributes.get<int64_t>("smooth_softmax", 0) == 1) sinks = &s.scalar(float32, 0);
  return {weighted(s, masked, cache.for_queries(values, heads, groups), sinks), keys, values};
}

}  // namespace

Lowerings microsoft_attention_lowerings() {
  return {
      {"com.microsoft.Attention", attention},
      {"com.microsoft.GroupQueryAttention", group_query_attention},
      {"com.microsoft.MultiHeadAttention", multi_head_attention},
      {"com.microsoft.QAttention", quantized_attention},
      {"com.microsoft.RotaryEmbedding", rotary_embedding},
  };
}

}  // namespace onnxfix
