#include "rewrite/calls.h"

namespace onnxfix {
namespace {

void inline_defective_calls(Model& model, Rewriter& rewriter) {
  if (model.functions().empty()) return;
  std::map<const Function*, size_t> calls_left;
  for (const auto& [function, calls] : calls_by_function(model)) calls_left[function] = calls.size();
  for (Node* call : nodes_within(model.graph())) {
    const auto finding = !call->is_erased() && can_inline(*call) ? rewriter.finding_within(*call) : std::nullopt;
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
