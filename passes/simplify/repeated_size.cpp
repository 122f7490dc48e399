// With h = Relu(x):
//
//   a = Shape(x)[0]   b = Shape(h)[0]      becomes      a = Shape(x)[0]      which also stands for b

#include "analysis/symbolic_sizes.h"
#include "simplify/nodes.h"

namespace onnxfix {
namespace {

/// A text that two values share only if they always hold the same sizes. Nothing for any other kind of value.
std::optional<std::string> spelled_sizes(const Value& value, Rewriter& rewriter) {
  const Facts& facts = rewriter.analysis.facts(value);
  if (facts.constant || !is_integer(facts.type.element) || !facts.type.dims || facts.type.rank() > 1)
    return std::nullopt;
  std::string text = fmt::format("{} {}", facts.type.element, *facts.type.rank());
  const PartialSizes sizes = rewriter.sizes().elements(value);
  for (const std::optional<Size>& size : sizes) {
    if (!size) return std::nullopt;
    text += fmt::format(", {}", *size);
  }
  return sizes.empty() ? std::nullopt : std::optional(text);
}

void merge_sizes(Graph& graph, Rewriter& rewriter) {
  std::unordered_map<std::string, Value*> first_with;
  for (Node& node : graph.nodes()) {
    Value* value = node.outputs().size() == 1 ? node.output() : nullptr;
    const auto sizes = value && !value->is_output() ? spelled_sizes(*value, rewriter) : std::nullopt;
    if (!sizes || !is_pure(node, rewriter)) continue;
    Value*& first = first_with[*sizes];
    // An earlier fix may have removed it with its last reader.
    if (!first || !first->is_defined()) {
      first = value;
      continue;
    }
    rewriter.report(node, "'{}' holds the same sizes", first->name).fix([&] { rewriter.replace(node, {first}); });
  }
}

}  // namespace

extern const Rule repeated_size{
    .name = "repeated-size",
    .summary = "A size is read from a tensor, or computed, although an earlier value always holds the same.",
    .remedy = "Use that value. Two dims of the inputs don't count as equal for having the same name.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .on_graph = merge_sizes};

}  // namespace onnxfix
