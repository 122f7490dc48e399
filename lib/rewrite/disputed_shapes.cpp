// These are the rows of legalize/differences.cpp that are about a shape.

#include "rewrite/disputed_shapes.h"

#include <algorithm>
#include <ranges>

#include "ir/walk.h"
#include "rewrite/declared_evidence.h"

namespace onnxfix {
namespace {

/// It doesn't throw on a malformed attribute, which is for the diagnosis to speak of.
template <class T>
T attribute_or_empty(const Node& node, std::string_view name) {
  const Attribute* attribute = node.attributes().find(name);
  return attribute ? value_as<T>(attribute->value).value_or(T{}) : T{};
}

bool strides_past_kernel(const Node& node, Analysis& analysis) {
  const Type weight = node.input(1) ? analysis.type(*node.input(1)) : Type{};
  const auto strides = attribute_or_empty<Ints>(node, "strides");
  return std::ranges::any_of(std::views::iota(int64_t{0}, std::ssize(strides)), [&](int64_t axis) {
    return strides[static_cast<size_t>(axis)] > weight.size(axis + 2).value_or(1);
  });
}

bool gives_disputed_shape(const Node& node, Analysis& analysis) {
  if (node.is("NonZero")) return node.input(0) && analysis.type(*node.input(0)).rank() == 0;
  if (!node.is_any_of({"AveragePool", "ConvTranspose", "LpPool", "MaxPool"})) return false;
  if (!attribute_or_empty<std::string>(node, "auto_pad").starts_with("SAME")) return false;
  if (node.is("ConvTranspose")) return strides_past_kernel(node, analysis);
  return std::ranges::any_of(attribute_or_empty<Ints>(node, "dilations"), [](int64_t step) { return step > 1; });
}

}  // namespace

std::unordered_set<const Value*> values_of_disputed_shape(const Model& model, Analysis& analysis) {
  std::vector<const Node*> sources;
  std::vector<const Node*> calls;
  for (const Graph* graph : all_graphs(model)) {
    for (const Node& node : graph->nodes()) {
      if (gives_disputed_shape(node, analysis)) sources.push_back(&node);
      if (!model.functions().empty() && model.find_function(node.op())) calls.push_back(&node);
    }
  }
  // This is so rare that it isn't worth finding out which calls lead there.
  const auto is_in_function = [](const Node* node) { return node->graph().function() != nullptr; };
  if (std::ranges::any_of(sources, is_in_function)) sources.append_range(calls);

  std::vector<const Value*> results;
  for (const Node* node : sources) std::ranges::remove_copy(node->outputs(), std::back_inserter(results), nullptr);
  return values_downstream(std::move(results));
}

}  // namespace onnxfix
