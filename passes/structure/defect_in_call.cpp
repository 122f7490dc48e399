#include "passes/lowering/calls.h"
#include "passes/rules.h"
#include "passes/runtime/expansion.h"
#include "passes/types/retyping.h"
#include "rewrite/driver.h"

namespace onnxfix {
namespace {

/// The rules that depend on types and constants, which a function's body doesn't show.
std::vector<const Rule*> trial_rules(const Request& request) {
  std::vector<const Rule*> rules;
  std::ranges::copy_if(all_rules(), std::back_inserter(rules), [&](const Rule* rule) {
    const bool needs_types =
        rule->phase == Phase::nodes || rule->name == "stale-annotation" || rule->name == "hardcoded-batch";
    return needs_types && !std::ranges::contains(request.skip, rule->name);
  });
  return rules;
}

/// What the rules would find if the body stood in the place of this call.
std::optional<Finding> hidden_finding(const Node& call, Rewriter& rewriter) {
  const std::unique_ptr<Model> trial = expansion(call, rewriter.analysis);
  if (!trial) return std::nullopt;
  const Request& asked = rewriter.request;
  const Request request{.unsafe = asked.unsafe, .may_run = false, .target = asked.target, .without = asked.without};
  Analysis analysis;
  const std::vector<Finding> findings = apply_rules(*trial, trial_rules(asked), request, analysis);
  const auto found =
      std::ranges::find_if(findings, [](const Finding& one) { return one.fixed || one.is_open_error(); });
  return found == findings.end() ? std::nullopt : std::optional(*found);
}

void inline_defective_calls(Model& model, Rewriter& rewriter) {
  if (model.functions().empty()) return;
  std::map<const Function*, size_t> calls_left;
  for (const auto& [function, calls] : calls_by_function(model)) calls_left[function] = calls.size();
  for (Node* call : nodes_within(model.graph())) {
    const auto finding = !call->is_erased() && can_inline(*call) ? hidden_finding(*call, rewriter) : std::nullopt;
    if (!finding) continue;
    rewriter.report(*call, "this call of {} shows the defect {}, so it is inlined", call->op(), finding->rule)
        .severity(finding->severity)
        .fix([&] {
          const Function* function = model.find_function(call->op());
          inline_call(*call, rewriter);
          if (--calls_left[function] == 0) model.erase_function(*function);
        });
  }
}

}  // namespace

extern const Rule defect_in_call{
    .name = "defect-in-call",
    .summary = "A local function has a defect that shows only with the types, attributes or constants of one call.",
    .symptom =
        "[ShapeInferenceError] Inference error(s): (op_type:MyFunction): [ShapeInferenceError] Inference error(s)",
    .remedy = "Put the function's body in the place of that call, where the other rules can repair it.",
    .phase = Phase::conversions,
    .on_model = inline_defective_calls};

}  // namespace onnxfix
