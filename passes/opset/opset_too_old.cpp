#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

void raise_opsets(Model& model, Rewriter& rewriter) {
  for (const auto& [domain, range] : rewriter.target.opsets) {
    if (model.opset(domain).value_or(range.lowest) < range.lowest) fit_to_target(rewriter, domain, range.lowest);
  }
}

}  // namespace

extern const Rule opset_too_old{
    .name = "opset-too-old",
    .summary = "The model's opset is older than the runtime takes.",
    .symptom =
        "Could not find an implementation for the node BatchNormalization(6)\n"
        "ONNX Runtime only *guarantees* support for models stamped with opset version 7 or above",
    .remedy = "With --target, convert it to the oldest opset that the target takes.",
    .phase = Phase::conversions,
    .on_model = raise_opsets};

}  // namespace onnxfix
