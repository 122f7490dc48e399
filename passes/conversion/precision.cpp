// Widening moves every node, since nothing is lost. Narrowing moves those that retype/half_precision.h chooses.
// Both come after all other fixes, which are thus made and verified in the old types. bfloat16 goes to float32 first.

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

void widen(Model& model, DataType narrow, Rewriter& rewriter) {
  if (inline_calls_with(narrow, rewriter)) return;
  std::vector<Node*> nodes = nodes_within(model.graph());
  std::erase_if(nodes, [](const Node* node) { return node->is("QuantizeLinear"); });  // It would round otherwise.
  Retyping retyping(rewriter, narrow, float32, nodes);
  if (retyping.empty()) return;
  rewriter.report(model, "{} moved from {} to float", counted(retyping.nodes().size(), "node"), narrow).fix([&] {
    if (narrow == float16) rewriter.change_precision(float32);
    convert(model, retyping);
  });
}

/// What is left in float32 beside float16 is so on purpose. A second run thus changes nothing.
bool uses_half(Model& model, Analysis& analysis) {
  const auto is_half = [&](const Value* value) { return value && analysis.element(*value) == float16; };
  return std::ranges::any_of(nodes_within(model.graph()), [&](const Node* node) {
    if (!node->is("Cast")) return !node->is("Constant") && std::ranges::any_of(node->outputs(), is_half);
    const Value* source = node->input(0);
    return is_half(source) && source->is_stored() && analysis.type(*source).rank() >= 2;
  });
}

/// "; kept 12 nodes in float32 for overflow, first Exp_3", and so on for each reason.
std::string reasons_for_float32(const HalfChoice& choice) {
  std::string text;
  for (const auto& [reason, nodes] : choice.kept_nodes) {
    text += fmt::format("; kept {} in float32 for {}, first {}", counted(nodes.size(), "node"), reason,
                        label(*nodes.front()));
  }
  for (const auto& [reason, weights] : choice.kept_weights) {
    text += fmt::format("; kept {} in float32 for {}, first '{}'", counted(weights.size(), "weight"), reason,
                        weights.front()->name);
  }
  return text;
}

/// "the weights go from 86 MiB to 43 MiB"
std::string saving(const Model& model, Analysis& analysis, const HalfChoice& choice) {
  size_t before = 0;
  for_each_literal(model, [&](const Literal& literal, const std::string&) { before += literal.stored_size(); });
  const std::unordered_set<const Node*> moving(std::from_range, choice.nodes);
  std::unordered_set<const Value*> halved(std::from_range, choice.weights);
  for (const Node* node : choice.nodes) {
    for (const Value* input : node->inputs()) {
      if (!input || !input->is_stored() || analysis.element(*input) != float32 || halved.contains(input)) continue;
      if (std::ranges::all_of(input->uses(), [&](const Use& use) { return moving.contains(use.node); }))
        halved.insert(input);
    }
  }
  const size_t after = std::ranges::fold_left(halved, before, [&](size_t size, const Value* weight) {
    return size - std::min(size, analysis.facts(*weight).constant->stored_size() / 2);
  });
  return fmt::format("the weights go from {} to {}", format_size(before), format_size(after));
}

void report_no_saving(Model& model, Rewriter& rewriter, const HalfChoice& choice) {
  const std::string reasons = reasons_for_float32(choice);
  Report report = rewriter.report(model, "nothing can be saved with float16{}",
                                  reasons.empty() ? ": no node computes much in float32" : reasons);
  if (std::ranges::any_of(model.graph().inputs(), &Value::is_overridable)) {
    report.help(
        "weights that are listed as inputs keep their type; --select initializer-in-inputs --unsafe makes them "
        "constants");
  }
}

void narrow(Model& model, Rewriter& rewriter) {
  if (uses_half(model, rewriter.analysis)) return;
  if (std::ranges::contains(rewriter.target.lacked_types(), float16)) {
    throw UsageError("--precision fp16 asks for float16, which --target or --without rules out");
  }
  check_kept_names(rewriter);
  if (inline_calls_with(float32, rewriter)) return;
  const HalfChoice choice = choose_for_half(rewriter);
  if (!choice.failure.empty()) {
    rewriter.report(model, "it can't be run, so nothing shows which nodes are safe in float16: {}", choice.failure)
        .error()
        .help("give inputs on which it runs, with --test-data, --input or --test-dim");
    return;
  }
  if (choice.empty()) return report_no_saving(model, rewriter, choice);

  Retyping retyping(rewriter, float32, float16, choice.nodes);
  retyping.include_weights(choice.weights);
  rewriter
      .report(model, "{} moved to float16, and {}{}{}", counted(choice.nodes.size(), "node"),
              saving(model, rewriter.analysis, choice), reasons_for_float32(choice),
              rewriter.trials ? "" : "; no run has checked their ranges")
      .fix([&] {
        rewriter.change_precision(float16);
        convert(model, retyping);
      });
}

void widen_bfloat16(Model& model, Rewriter& rewriter) { widen(model, bfloat16, rewriter); }

void convert_precision(Model& model, Rewriter& rewriter) {
  if (rewriter.conversions.precision == float16) return narrow(model, rewriter);
  widen(model, float16, rewriter);
}

}  // namespace

extern const Rule precision{
    .name = "precision",
    .summary = "--precision asks for weights and arithmetic in float16 or in float32.",
    .remedy =
        "Convert them, with Casts at the inputs and outputs, which keep their types. Nodes that would overflow or "
        "lose too much in float16 stay in float32. See docs/float16.md.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .meaning = Meaning::converted,
    .wanted = [](const Conversions& conversions) { return conversions.precision.has_value(); },
    .on_model = widen_bfloat16,
    .on_finished_model = convert_precision};

}  // namespace onnxfix
