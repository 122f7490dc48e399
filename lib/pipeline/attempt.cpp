#include "pipeline/attempt.h"

#include "rewrite/driver.h"
#include "schema/checker.h"

namespace onnxfix {

Attempt::Attempt(std::unique_ptr<Model> reading, Rules rules, const Request& request)
    : model(std::move(reading)), findings(apply_rules(*model, rules, request, analysis)) {}

bool Attempt::changed() const { return std::ranges::any_of(findings, &Finding::fixed); }

bool Attempt::has_open_errors() const { return std::ranges::any_of(findings, &Finding::is_open_error); }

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
