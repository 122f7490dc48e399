#include "simplify/twins.h"

#include <ranges>

#include "exec/same_op.h"

namespace onnxfix {
namespace {

size_t mixed(size_t hash, size_t more) { return (hash ^ more) * 0x9E3779B97F4A7C15 + (hash >> 29); }

size_t hash_of_text(std::string_view text) { return std::hash<std::string_view>{}(text); }

/// Of the attributes only the integers count, which is what tells one Slice or Transpose of a value from the next.
size_t hash_of_node(const Node& node) {
  size_t hash = 0;
  for (const Attribute& attribute : node.attributes()) {
    const Ints numbers = value_as<Ints>(attribute.value).value_or(Ints{});
    hash += std::ranges::fold_left(numbers, hash_of_text(attribute.name), mixed);
  }
  for (const Value* input : node.inputs()) hash = mixed(hash, input ? input->id() : 0);
  return mixed(hash, hash_of_text(node.op().type));
}

bool can_stand_in(const Node& earlier, const Node& node) {
  const auto covers = [](const Value* theirs, const Value* ours) { return theirs || !ours; };
  return std::ranges::equal(earlier.inputs(), node.inputs()) && same_op(earlier, node) &&
         std::ranges::equal(earlier.outputs(), node.outputs(), covers);
}

size_t hash_of_weight(const Value& weight, size_t most_bytes) {
  const Tensor tensor = weight.initializer()->load();
  size_t hash = std::ranges::fold_left(tensor.shape(), static_cast<size_t>(tensor.type()), mixed);
  if (tensor.type() == DataType::string) {
    return std::ranges::fold_left(tensor.values<std::string>() | std::views::transform(hash_of_text), hash, mixed);
  }
  tensor.bytes().slice(0, most_bytes).for_each_chunk([&](size_t, std::string_view chunk) {
    hash = mixed(hash, hash_of_text(chunk));
  });
  return hash;
}

}  // namespace

Node* NodeTwins::find_or_add(Node& node) {
  const size_t hash = hash_of_node(node);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (can_stand_in(*entry->second, node)) return entry->second;
  }
  by_hash_.emplace(hash, &node);
  return nullptr;
}

Value* WeightTwins::find_or_add(Value& weight) {
  constexpr size_t beginning = 256;
  const auto [first, is_first] = by_beginning_.try_emplace(hash_of_weight(weight, beginning), &weight);
  if (is_first) return nullptr;
  if (Value* earlier = std::exchange(first->second, nullptr))
    by_content_.emplace(hash_of_weight(*earlier, SIZE_MAX), earlier);

  const size_t hash = hash_of_weight(weight, SIZE_MAX);
  for (auto [entry, end] = by_content_.equal_range(hash); entry != end; ++entry) {
    Value& earlier = *entry->second;
    const bool is_visible = earlier.graph().encloses(weight.graph());
    if (is_visible && same_content(*earlier.initializer(), *weight.initializer())) return &earlier;
  }
  by_content_.emplace(hash, &weight);
  return nullptr;
}

}  // namespace onnxfix
