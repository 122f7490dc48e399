#include "legalize/opset_change.h"
#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

void convert(Model& model, Rewriter& rewriter) {
  const int64_t wanted = *rewriter.conversions.opset;
  const auto current = model.opset();
  if (!current || current == wanted) return;
  const int64_t lowest = std::clamp<int64_t>(*current, 1, lowest_target_opset);
  if (wanted < lowest || wanted > newest_opset()) {
    throw UsageError("--opset {}: this model can go to the opsets {} to {}", wanted, lowest, *newest_opset());
  }
  convert_or_report(rewriter, "", wanted, fmt::format("--opset asks for {}", wanted));
}

}  // namespace

extern const Rule requested_opset{
    .name = "requested-opset",
    .summary = "--opset asks for another opset than the model has.",
    .symptom = "Unsupported ReduceSum operation of opset 13\nUnknown type LayerNormalization",
    .remedy =
        "Take each node through its op's versions, and decompose the ops that the opset lacks. "
        "If a node can't be converted, nothing is.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .wanted = [](const Conversions& conversions) { return conversions.opset.has_value(); },
    .on_model = convert};

}  // namespace onnxfix
