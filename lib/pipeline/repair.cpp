#include "pipeline/repair.h"

#include <filesystem>

#include "base/parallel.h"
#include "exec/nn/matrix_product.h"
#include "io/staged_model.h"
#include "pipeline/attempt.h"
#include "pipeline/evidence.h"
#include "pipeline/result_of.h"
#include "report/graph_diff.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

using Reading = std::shared_future<std::unique_ptr<Model>>;

bool is_acceptable(const Verification& verification, const Job& job) {
  if (verification.verdict == Verdict::unverified) return job.allow_unverified || !job.verify;
  return verification.verdict != Verdict::differs;
}

Verification check_result(const Job& job, const Reading& original, Attempt& attempt,
                          const std::optional<ModelImage>& image, const VerifyOptions& options) {
  if (!attempt.changed() && !options.test_data) return {};
  if (!job.verify) return {.verdict = Verdict::unverified, .reason = "--no-verify was given"};
  const std::unique_ptr<Model> written = image ? image->read_back() : nullptr;
  return verify({*original.get(), *attempt.model, written ? *written : *attempt.model}, attempt.analysis,
                attempt.findings, options);
}

void run_job(const Job& job, Rules rules, Result& result) {
  const ModelFile file(job.input);
  // The rules keep one core busy. Meanwhile another gets ready for what follows them.
  const Reading original = in_background([&] {
    load_schemas();
    return job.verify || job.diff ? file.read() : nullptr;
  });
  std::unique_ptr<Model> model = file.read();
  result.model = summarize(file, *model);
  constexpr size_t has_large_products = size_t{32} << 20;
  const bool prepares = job.verify && result.model->bytes > has_large_products;
  [[maybe_unused]] const auto preparing = prepares ? in_background(prepare_large_products) : std::future<void>();

  const VerifyOptions options = job.data.load(model->graph());
  const bool has_evidence = options.test_data && !options.test_data->outputs.empty();
  Request request = job.request;
  InputOptions inputs = options.inputs;
  if (options.test_data) inputs.given.insert_range(options.test_data->inputs);
  request.inputs = std::make_shared<const InputOptions>(std::move(inputs));
  request.data_file = std::filesystem::path(job.output.empty() ? job.input : job.output).filename().concat(".data");

  Attempt attempt(std::move(model), rules, has_evidence ? fit_to_test_data(file, rules, request, options) : request);
  result.findings = attempt.findings;
  result.status = Status::failed;
  if (job.diff && attempt.changed()) result.diff = graph_diff(Matching(*original.get(), *attempt.model));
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
                  [&] { verification = check_result(job, original, attempt, image, options); });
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
