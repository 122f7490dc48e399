#include "pipeline/attempt.h"

#include "ir/clone.h"
#include "schema/checker.h"

namespace onnxfix {

Attempt::Attempt(std::unique_ptr<Model> unedited, const RuleSetup& setup) : model(std::move(unedited)) {
  RuleSetup watched = setup;
  watched.after_freeing = [this](const Model& so_far) { freed = clone(so_far); };
  watched.before_precision_change = [this](const Model& so_far) {
    if (!in_old_precision) in_old_precision = clone(so_far);
  };
  findings = apply_rules(*model, analysis, watched);
}

bool Attempt::changed() const { return std::ranges::any_of(findings, &Finding::fixed); }

bool Attempt::has_open_errors() const { return std::ranges::any_of(findings, &Finding::is_open_error); }

std::optional<Finding> Attempt::failure_finding(const Verification::Failure& failure) const {
  if (has_open_errors()) return std::nullopt;
  return Finding{.rule = "invalid-model",
                 .location = failure.location,
                 .message = "it can't run, whatever its inputs: " + failure.cause,
                 .help = "no rule repairs this; export the model again, or correct it at that place"};
}

std::optional<Finding> Attempt::gate_finding() const {
  if (has_open_errors()) return std::nullopt;  // It would only repeat one of them.
  return checker_complaint(*model).transform([](const std::string& complaint) {
    return Finding{.rule = "invalid-model",
                   .location = "model",
                   .message = "the ONNX checker says: " + complaint,
                   .help = "no rule repairs this; export the model again, or correct it at that place"};
  });
}

}  // namespace onnxfix
