// Widening moves every node, since nothing is lost. Narrowing moves those that retype/half_precision.h chooses.
// bfloat16 goes to float32 first, and a later sweep narrows that.

#include "base/text.h"
#include "io/data_layout.h"
#include "retype/half_precision.h"
#include "retype/retyping.h"
#include "rewrite/calls.h"

namespace onnxfix {
namespace {

using enum DataType;

/// Converted weights go back to the data files that they came from, which are laid out anew.
void convert(Model& model, Retyping& retyping) {
  std::unordered_map<std::string, std::string> locations;
  for_each_literal(model, [&](const Literal& literal, const std::string& owner) {
    if (literal.external && !owner.empty()) locations[owner] = literal.external->location();
  });
  retyping.apply();
  if (locations.empty()) return;
  DataLayout layout;
  rewrite_literals(model, [&](const Literal& literal, const std::string& owner) -> LiteralRef {
    if (literal.external)
      return literal.external->bytes ? layout.append(literal, literal.external->location()) : nullptr;
    const bool was_external = locations.contains(owner) && !literal.payloads.empty() && !literal.sparse;
    return was_external ? layout.append(literal, locations[owner]) : nullptr;
  });
}

/// Says whether the model changed.
bool widen(Model& model, DataType narrow, Rewriter& rewriter) {
  if (inline_calls_with(narrow, rewriter)) return true;
  std::vector<Node*> nodes = nodes_within(model.graph());
  std::erase_if(nodes, [](const Node* node) { return node->is("QuantizeLinear"); });  // It would round otherwise.
  Retyping retyping(rewriter, narrow, float32, nodes);
  return !retyping.empty() &&
         rewriter.report(model, "{} moved from {} to float", counted(retyping.nodes().size(), "node"), narrow).fix([&] {
           convert(model, retyping);
         });
}

void narrow(Model& model, Rewriter& rewriter) {
  // What is left in float32 beside float16 arithmetic is so on purpose. A second run thus changes nothing.
  const auto computes_half = [&](const Node* node) {
    const auto is_half = [&](const Value* value) { return value && rewriter.analysis.element(*value) == float16; };
    return !node->is("Cast") && !node->is("Constant") && std::ranges::any_of(node->outputs(), is_half);
  };
  if (std::ranges::any_of(nodes_within(model.graph()), computes_half) || inline_calls_with(float32, rewriter)) return;
  const HalfChoice choice = choose_for_half(rewriter);
  if (!choice.failure.empty()) {
    rewriter.report(model, "it can't be run, so nothing shows which nodes are safe in float16: {}", choice.failure)
        .error()
        .help("give inputs on which it runs, with --test-data, --input or --test-dim");
    return;
  }
  std::string kept;
  for (const auto& [reason, nodes] : choice.kept) {
    kept += fmt::format("; kept {} in float for {}, first {}", nodes.size(), reason, label(*nodes.front()));
  }
  if (!rewriter.trials) kept += "; no run has checked their ranges";
  Retyping retyping(rewriter, float32, float16, choice.nodes);
  if (retyping.empty()) {
    if (!choice.kept.empty()) rewriter.report(model, "no node can move to float16{}", kept);
    return;
  }
  rewriter.report(model, "{} moved from float to float16{}", counted(retyping.nodes().size(), "node"), kept).fix([&] {
    convert(model, retyping);
  });
}

void convert_precision(Model& model, Rewriter& rewriter) {
  if (widen(model, bfloat16, rewriter)) return;
  if (rewriter.conversions.precision == float16)
    narrow(model, rewriter);
  else
    widen(model, float16, rewriter);
}

}  // namespace

extern const Rule precision{
    .name = "precision",
    .summary = "--precision asks for weights and arithmetic in float16 or in float32.",
    .remedy =
        "Convert them, with Casts at the inputs and outputs, which keep their types. Nodes that would overflow or "
        "lose too much in float16 stay in float32. See docs/precision-and-shapes.md.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .meaning = Meaning::converted,
    .wanted = [](const Conversions& conversions) { return conversions.precision.has_value(); },
    .on_model = convert_precision};

}  // namespace onnxfix
