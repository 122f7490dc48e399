#include "trial/stored_outputs.h"

#include <fmt/ranges.h>

#include "ir/walk.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

template <class Predicate>
bool any_node(const Model& model, Predicate predicate) {
  return std::ranges::any_of(all_graphs(model),
                             [&](const Graph* graph) { return std::ranges::any_of(graph->nodes(), predicate); });
}

}  // namespace

bool has_random_ops(const Model& model) {
  return any_node(model, [](const Node& node) {
    return has_trait(node, Trait::random) && !node.is("Dropout");  // Which is random only in training.
  });
}

Tolerance end_to_end_tolerance(const Model& model) {
  // One value that rounds the other way in a quantizer moves everything after it by a whole step.
  if (any_node(model, [](const Node& node) { return has_trait(node, Trait::quantizes); })) {
    return {.relative = 1e-2, .scaled = 5e-2};
  }
  double unit = 0;
  const auto note = [&](DataType type) { unit = bit_width(type) == 16 ? std::max(unit, epsilon(type)) : unit; };
  for_each_literal(model, [&](const Literal& literal, const std::string&) { note(literal.type); });
  for (const Value* input : model.graph().inputs()) note(input->annotation.value_or(Annotation{}).type.element);
  for (const Graph* graph : all_graphs(model)) {
    for (const Node& node : graph->nodes()) {
      const Attribute* to = node.is("Cast") ? node.attributes().find("to") : nullptr;
      if (to) note(static_cast<DataType>(value_as<int64_t>(to->value).value_or(0)));
    }
  }
  return unit > 0 ? Tolerance{.relative = 20 * unit, .scaled = 20 * unit} : Tolerance{.relative = 1e-3, .scaled = 1e-4};
}

Comparison compare_with_stored(const Datum& output, const Datum& stored, const Tolerance& tolerance) {
  if (!output.is_tensor() || !stored.is_tensor()) return compare(output, stored, tolerance);
  return compare(output, from_numpy_default(stored.tensor(), output.tensor().type()), tolerance);
}

Comparison compare_outputs(const Graph& graph, std::span<const Datum> outputs, const Feed& expected,
                           const Tolerance& tolerance) {
  Comparison all;
  Strings mismatches;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const auto stored = expected.find(graph.outputs()[i]->name);
    if (stored == expected.end()) continue;
    const Comparison one = compare_with_stored(outputs[i], stored->second, tolerance);
    all.max_abs_diff = std::max(all.max_abs_diff, one.max_abs_diff);
    if (one.mismatch) mismatches.push_back(fmt::format("output '{}': {}", stored->first, *one.mismatch));
  }
  if (!mismatches.empty()) all.mismatch = fmt::format("{}", fmt::join(mismatches, "\n"));
  return all;
}

}  // namespace onnxfix
