#include "legalize/opset_change.h"

#include "base/budget.h"
#include "legalize/control_flow.h"
#include "legalize/differences.h"
#include "legalize/forms.h"
#include "legalize/restate.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

Opsets imports_for(const Node& node, int64_t opset) {
  Opsets opsets;
  opsets.set("", node.graph().opset().value_or(lowest_target_opset));
  opsets.set(canonical_domain(node.op().domain), opset);
  return opsets;
}

/// Why the node's types, or the inputs that it omits, are allowed by one version but not by the other.
std::optional<std::string> lost_type(const Node& node, const Schema* source, const Schema* target, Analysis& analysis) {
  if (!source || !target || source == target) return std::nullopt;
  if (node.is("Scan") && target->since == 8) return std::nullopt;  // Its inputs lie elsewhere in the list.
  if (auto why = target->misfit(node); why && !source->misfit(node)) return why;
  std::vector<const Facts*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &analysis.facts(*input) : nullptr);
  std::vector<Type> outputs;
  for (const Value* output : node.outputs()) outputs.push_back(output ? analysis.type(*output) : Type{});
  const auto why = type_misfit(*target, inputs, outputs);
  return why && !type_misfit(*source, inputs, outputs) ? why : std::nullopt;
}

}  // namespace

OpsetChange::OpsetChange(Rewriter& rewriter, int64_t opset, std::string_view domain, OnDifference on_difference)
    : rewriter_(rewriter), opset_(opset), domain_(canonical_domain(domain)), on_difference_(on_difference) {
  rewriter.analysis.refresh(rewriter.model);
  for (Graph* graph : all_graphs(rewriter.model)) {
    for (Node& node : graph->nodes()) {
      const bool is_call = rewriter.model.find_function(node.op()) != nullptr;
      if (!is_call && canonical_domain(node.op().domain) == domain_ && node.opset()) plan(node);
    }
  }
}

void OpsetChange::plan(Node& node) {
  check_deadline();
  if (node.opset() == opset_) return;
  Analysis& analysis = rewriter_.analysis;
  const int64_t from = written_opset(node, *node.opset());
  const bool same_form = keeps_form(node, from, opset_);
  const bool runs_otherwise = changes_in_onnxruntime(node, analysis, opset_);
  const bool has_graphs = !node.subgraphs().empty();
  const auto lost = same_form ? lost_type(node, find_schema(node.op(), from), find_schema(node.op(), opset_), analysis)
                              : std::nullopt;
  if (has_graphs && lost) {
    obstacles_.emplace_back(&node, fmt::format("at opset {}, {}", opset_, *lost));
  } else if (has_graphs) {
    auto edit = control_flow_edit(node, from, opset_, rewriter_);
    if (!edit) obstacles_.emplace_back(&node, edit.error());
    if (edit && *edit) edits_.push_back(*std::move(edit));
  } else if (!same_form || lost || runs_otherwise) {
    // Unknown until a drawing gets through. A second one, which keeps what onnxruntime computes, can only add to it.
    std::optional<bool> changed;
    const auto draw = [&](Sketch& s) {
      Restated result = restate(s, from, opset_);
      changed = changed == true || result.changed || runs_otherwise;
      return result.outputs;
    };
    auto drafted = draft(node, analysis, imports_for(node, opset_), draw, on_difference_);
    if (!drafted && (changed != false || lost)) obstacles_.emplace_back(&node, drafted.error());
    if (!drafted || changed == false) return;
    edits_.emplace_back([&node, &rewriter = rewriter_, parts = *std::move(drafted)] { parts.replace(node, rewriter); });
  }
}

void OpsetChange::apply() const {
  Model& model = rewriter_.model;
  raise_ir_version(model, ir_version_for_opset(opset_, domain_));
  model.opsets.set(domain_, opset_);
  for (Function* function : model.functions()) {
    if (function->opsets.find(domain_)) function->opsets.set(domain_, opset_);
  }
  for (const auto& edit : edits_) {
    rewriter_.begin_next_edit();
    edit();
  }
}

std::expected<Lowered, std::string> restated(const Node& node, int64_t from, Analysis& analysis) {
  const int64_t to = *node.opset();
  return draft(node, analysis, imports_for(node, to), [&](Sketch& s) { return restate(s, from, to).outputs; });
}

}  // namespace onnxfix
