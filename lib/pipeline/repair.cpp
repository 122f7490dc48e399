#include "pipeline/repair.h"

#include <filesystem>

#include "base/parallel.h"
#include "io/staged_model.h"
#include "pipeline/attempt.h"
#include "pipeline/evidence.h"
#include "pipeline/result_of.h"
#include "report/graph_diff.h"

namespace onnxfix {
namespace {

bool is_acceptable(const Verification& verification, const Job& job) {
  if (verification.verdict == Verdict::unverified) return job.allow_unverified || !job.verify;
  return verification.verdict != Verdict::differs;
}

Verification check_result(const Job& job, const Model& original, Attempt& attempt,
                          const std::optional<ModelImage>& image, const VerifyOptions& options) {
  if (!attempt.changed() && !options.test_data) return {};
  if (!job.verify) return {.verdict = Verdict::unverified, .reason = "--no-verify was given"};
  const std::unique_ptr<Model> written = image ? image->read_back() : nullptr;
  return verify({original, *attempt.model, written ? *written : *attempt.model}, attempt.analysis, attempt.findings,
                options);
}

void run_job(const Job& job, Rules rules, Result& result) {
  const ModelFile file(job.input);
  const std::unique_ptr<Model> original = file.read();
  result.model = summarize(file, *original);
  const VerifyOptions options = job.data.load(original->graph());
  const bool has_evidence = options.test_data && !options.test_data->outputs.empty();
  Request request = job.request;
  InputOptions inputs = options.inputs;
  if (options.test_data) inputs.given.insert_range(options.test_data->inputs);
  request.inputs = std::make_shared<const InputOptions>(std::move(inputs));
  request.data_file = std::filesystem::path(job.output.empty() ? job.input : job.output).filename().concat(".data");

  Attempt attempt(file, rules, has_evidence ? fit_to_test_data(file, rules, request, options) : request);
  result.findings = attempt.findings;
  result.status = Status::failed;
  if (job.diff && attempt.changed()) result.diff = graph_diff(Matching(*original, *attempt.model));
  const bool may_write = job.partial || !attempt.has_open_errors();
  // With test data, a model that stays broken still runs, to tell how far off it is.
  if (!may_write && !has_evidence) return;

  // Writing, the gate and verification overlap. Nothing is put in place before all three are through.
  const bool writes = may_write && !job.output.empty() && (attempt.changed() || job.output != job.input);
  std::optional<ModelImage> image;
  std::optional<StagedModel> staged;
  if (writes || attempt.changed()) image.emplace(file, *attempt.model, !attempt.changed(), format_of(job.output));
  if (writes) staged.emplace(*image, job.input, job.output);
  std::optional<Finding> complaint;
  Verification verification;
  parallel_invoke([&] { complaint = attempt.gate_finding(); },
                  [&] { verification = check_result(job, *original, attempt, image, options); });
  if (complaint) result.findings.push_back(*complaint);
  if (complaint && !job.partial) return;
  result.verification = verification;
  if (!is_acceptable(verification, job)) return;

  if (staged) staged->commit();
  result.written = staged.has_value();
  if (!complaint && !attempt.has_open_errors()) result.status = attempt.changed() ? Status::repaired : Status::clean;
}

}  // namespace

Result repair(const Job& job, Rules rules) {
  return result_of(job, [&](Result& result) { run_job(job, rules, result); });
}

}  // namespace onnxfix
