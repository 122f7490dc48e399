#include "pipeline/repair.h"

#include <chrono>

#include "base/parallel.h"
#include "io/staged_model.h"
#include "ir/walk.h"
#include "pipeline/attempt.h"
#include "pipeline/evidence.h"

namespace onnxfix {
namespace {

ModelSummary summarize(const ModelFile& file, const Model& model) {
  ModelSummary summary{model.producer_name, model.opset(), 0, file.content().size()};
  if (!model.producer_version.empty()) summary.producer += " " + model.producer_version;
  for (const Graph* graph : all_graphs(model)) summary.nodes += graph->node_count();
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) summary.bytes += literal.stored_size();
  });
  return summary;
}

bool is_acceptable(const Verification& verification, const Job& job) {
  if (verification.verdict == Verdict::unverified) return job.allow_unverified || !job.verify;
  return verification.verdict != Verdict::differs;
}

void run_job(const Job& job, Rules rules, Result& result) {
  const ModelFile file(job.input);
  const std::unique_ptr<Model> original = file.read();
  result.model = summarize(file, *original);
  const VerifyOptions options = job.data.load(original->graph());
  const bool has_evidence = options.test_data && !options.test_data->outputs.empty();

  Attempt attempt(file, rules, has_evidence ? fit_to_test_data(file, rules, job.request, options) : job.request);
  std::optional<StagedModel> staged;
  const bool in_place_and_clean = !attempt.changed() && job.output == job.input;
  const bool writes = !job.output.empty() && !in_place_and_clean && (job.partial || !attempt.has_open_errors());
  const bool unchanged = !attempt.changed();
  parallel_invoke([&] { attempt.apply_gate(); },
                  [&] { writes ? void(staged.emplace(file, *attempt.model, unchanged, job.output)) : void(); });
  result.findings = attempt.findings;
  const bool sound = !attempt.has_open_errors();
  result.status = Status::failed;
  // With test data, a model that stays broken still runs, to tell how far off it is.
  if (!sound && !job.partial && !has_evidence) return;

  if (unchanged && !options.test_data) {
    result.verification.emplace();
  } else if (!job.verify) {
    result.verification = {.verdict = Verdict::unverified, .reason = "--no-verify was given"};
  } else {
    const std::unique_ptr<Model> written = staged ? staged->read_back() : nullptr;
    const Lineage lineage(*original, *attempt.model, written ? *written : *attempt.model);
    result.verification = verify(lineage, attempt.analysis, attempt.findings, options);
  }
  if (!is_acceptable(*result.verification, job)) return;

  if (staged && (sound || job.partial)) {
    staged->commit();
    result.written = true;
  }
  if (sound) result.status = unchanged ? Status::clean : Status::repaired;
}

}  // namespace

Result repair(const Job& job, Rules rules) {
  const auto start = std::chrono::steady_clock::now();
  Result result{.input = job.input, .output = job.output};
  const auto end_with = [&](Status status, const std::exception& error) {
    result.status = status;
    result.error = error.what();
  };
  try {
    set_budget(job.budget);
    run_job(job, rules, result);
  } catch (const FileError& error) {
    end_with(Status::error, error);
  } catch (const UsageError& error) {
    end_with(Status::error, error);
  } catch (const std::system_error& error) {
    end_with(Status::error, error);
  } catch (const std::exception& error) {
    end_with(Status::failed, error);
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace onnxfix
