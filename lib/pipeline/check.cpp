#include "pipeline/check.h"

#include "io/model_file.h"
#include "pipeline/attempt.h"
#include "pipeline/interface_stage.h"
#include "pipeline/result_of.h"
#include "pipeline/runtime_stage.h"

namespace onnxfix {

Result check(const Job& job, Rules rules, Severity fail_on) {
  return result_of(job, [&](Result& result) {
    const ModelFile file(job.input);
    std::unique_ptr<Model> model = file.read();
    result.model = summarize(*model, file.content().size());
    const InterfaceStage interface(*model, job, rules, false);
    RuntimeStage runtime(job);
    Attempt attempt = runtime.apply(std::move(model), {rules, job.selection, interface.conversions()}, {});
    interface.add_findings_to(attempt.findings);
    result.findings = attempt.findings;
    if (const auto complaint = attempt.gate_finding()) result.findings.push_back(*complaint);
    for (Finding& finding : result.findings) {
      if (std::exchange(finding.fixed, false)) finding.help = "`onnxfix IN OUT` fixes this, given the same options";
    }
    const auto fails = [&](const Finding& finding) { return fail_on == Severity::warning || finding.is_open_error(); };
    result.status = std::ranges::any_of(result.findings, fails) ? Status::failed : Status::clean;
    if (result.findings.empty()) result.verification = {.runtime = runtime.evidence(attempt)};
  });
}

}  // namespace onnxfix
