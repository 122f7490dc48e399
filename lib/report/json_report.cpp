#include "report/json_report.h"

#include <nlohmann/json.hpp>

namespace onnxfix {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Finding& finding) {
  return {{"rule", finding.rule},
          {"severity", finding.severity == Severity::error ? "error" : "warning"},
          {"fixed", finding.fixed},
          {"fix", finding.safety == Safety::safe     ? "safe"
                  : finding.safety == Safety::unsafe ? "unsafe"
                                                     : "none"},
          {"location", finding.location},
          {"message", finding.message},
          {"help", finding.help}};
}

Json to_json(const Verification& verification) {
  Json json{{"verdict", format_as(verification.verdict)},
            {"max_abs_diff", verification.max_abs_diff},
            {"reason", verification.reason},
            {"rules", verification.rules},
            {"fixes", verification.fixes},
            {"fixes_exercised", verification.fixes_exercised},
            {"regions", verification.regions},
            {"whole_model_ran", !verification.runs.empty()},
            {"runs", verification.runs},
            {"supplied", verification.supplied},
            {"notes", verification.notes}};
  if (verification.end_to_end_diff) json["end_to_end_diff"] = *verification.end_to_end_diff;
  return json;
}

}  // namespace

std::string json_report(const Result& result) {
  Json json{{"schema", 1},
            {"input", result.input},
            {"output", result.output.empty() ? Json() : Json(result.output)},
            {"status", format_as(result.status)},
            {"written", result.written},
            {"seconds", result.seconds},
            {"findings", Json::array()}};
  if (!result.error.empty()) json["error"] = result.error;
  if (const auto& model = result.model) {
    json["model"] = {{"producer", model->producer},
                     {"opset", model->opset ? Json(*model->opset) : Json()},
                     {"nodes", model->nodes},
                     {"bytes", model->bytes}};
  }
  for (const Finding& finding : result.findings) json["findings"].push_back(to_json(finding));
  if (result.verification) json["verification"] = to_json(*result.verification);
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace onnxfix
