#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

void lower_opsets(Model& model, Rewriter& rewriter) {
  for (const auto& [domain, range] : rewriter.target.opsets) {
    if (model.opset(domain) > range.highest) fit_to_target(rewriter, domain, range.highest);
  }
}

}  // namespace

extern const Rule opset_too_new{
    .name = "opset-too-new",
    .summary = "The model's opset is newer than the runtime takes.",
    .symptom =
        "ONNX Runtime only *guarantees* support for models stamped with official released onnx opset versions. "
        "Opset 20 is under development",
    .remedy = "With --target, convert it to the newest opset that the target takes.",
    .phase = Phase::conversions,
    .on_model = lower_opsets};

}  // namespace onnxfix
