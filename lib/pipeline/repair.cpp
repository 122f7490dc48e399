#include "pipeline/repair.h"

#include <filesystem>

#include "base/parallel.h"
#include "diff/graph_diff.h"
#include "exec/nn/matrix_product.h"
#include "io/data_names.h"
#include "io/encode.h"
#include "io/paths.h"
#include "io/staged_model.h"
#include "ir/clone.h"
#include "pipeline/attempt.h"
#include "pipeline/evidence.h"
#include "pipeline/interface_stage.h"
#include "pipeline/result_of.h"
#include "pipeline/runtime_stage.h"
#include "schema/schema.h"
#include "trial/trials.h"
#include "verify/precision_step.h"
#include "verify/two_steps.h"
#include "verify/verify.h"

namespace onnxfix {
namespace {

/// The steps that a job on a file and one in memory share. Each leaves what it finds in the result.
class RepairSteps {
 public:
  /// Applies the rules to `model`. `original` gives an untouched copy, when that is first needed.
  RepairSteps(const Job& job, Rules rules, std::unique_ptr<Model> model, std::function<const Model&()> original,
              Result& result)
      : job_(job),
        result_(result),
        original_(std::move(original)),
        runtime_(job),
        interface_(*model, job, rules, job.verify),
        options_(interface_.load_data(*model)),
        attempt_(apply(std::move(model), rules)) {
    interface_.add_findings_to(attempt_.findings);
    result.findings = attempt_.findings;
    result.status = Status::failed;
    if (job.diff && attempt_.changed()) result.diff = graph_diff(Matching(original_(), *attempt_.model));
  }

  Attempt& attempt() { return attempt_; }

  bool may_write() const { return job_.partial || !attempt_.has_open_errors(); }

  /// With test data, a model that stays broken still runs, to tell how far off it is.
  bool is_worth_judging() const { return may_write() || has_evidence(); }

  /// Runs the checker and verification, and says whether the model may be handed out. `image` is what will be written,
  /// and may be null if nothing changed.
  bool judge(const ModelImage* image) {
    if (job_.conversions.simplify && attempt_.changed()) {
      result_.simplified = summarize(*attempt_.model, image->model_file.size());
    }
    std::optional<Finding> complaint;
    Verification verification;
    parallel_invoke([&] { complaint = attempt_.gate_finding(); }, [&] { verification = run_verification(image); });
    if (!complaint && verification.incurable) complaint = attempt_.failure_finding(*verification.incurable);
    if (complaint) result_.findings.push_back(*complaint);
    if (complaint && !job_.partial) return false;

    if (verification.verdict != Verdict::differs) verification.runtime = runtime_.evidence(attempt_);
    result_.verification = verification;
    const bool may_stay_unverified = job_.allow_unverified || !job_.verify;
    if (verification.verdict == Verdict::differs) return false;
    if (verification.verdict == Verdict::unverified && !may_stay_unverified) return false;
    if (!complaint && !attempt_.has_open_errors())
      result_.status = attempt_.changed() ? Status::repaired : Status::clean;
    return may_write();
  }

 private:
  bool has_evidence() const {
    const auto has_outputs = [](const TrialOptions& set) { return set.test_data && !set.test_data->outputs.empty(); };
    return std::ranges::any_of(options_.for_each_test_set(), has_outputs);
  }

  Attempt apply(std::unique_ptr<Model> model, Rules rules) {
    const Trials trials(options_);
    RuleSetup setup{rules, job_.selection, interface_.conversions(), job_.verify ? &trials : nullptr};
    const std::filesystem::path destination = job_.output.empty() ? job_.input : job_.output;
    if (!destination.empty()) setup.conversions.data_file = data_name_for(destination);
    if (has_evidence()) {
      // Rounding is slow, and would only blur the evidence.
      RuleSetup exact = setup;
      if (exact.conversions.precision == DataType::float16) exact.conversions.precision.reset();
      setup.selection = fit_to_test_data(*model, exact, options_);
    }
    return runtime_.apply(std::move(model), setup, options_);
  }

  Verification run_verification(const ModelImage* image) {
    if (!job_.verify && !attempt_.changed() && !options_.test_data) return {};
    if (!job_.verify) return {.verdict = Verdict::unverified, .reason = "--no-verify was given"};
    const std::unique_ptr<Model> written = image ? image->read_back() : nullptr;
    const Model& original = interface_.edited() ? *interface_.edited() : original_();
    const Lineage lineage(original, *attempt_.model, written ? *written : *attempt_.model);
    const Subject subject{lineage, attempt_.analysis, attempt_.findings, options_};
    const auto verify_other_fixes = [&](const Subject& one) {
      return attempt_.freed ? verify_in_two_steps(one, *attempt_.freed) : verify(one);
    };
    Verification verification =
        attempt_.in_old_precision ? verify_with_precision_step(subject, *attempt_.in_old_precision, verify_other_fixes)
                                  : verify_other_fixes(subject);
    interface_.verify(*attempt_.model, options_, verification);
    return verification;
  }

  const Job& job_;
  Result& result_;
  std::function<const Model&()> original_;
  RuntimeStage runtime_;
  InterfaceStage interface_;
  TrialOptions options_;
  Attempt attempt_;
};

/// A run in place holds its lock from before it reads, so that it starts from the result of any other.
std::unique_ptr<StagedFiles> lock_if_in_place(const Job& job) try {
  return same_file(job.input, job.output) ? std::make_unique<StagedFiles>(job.output) : nullptr;
} catch (const FileError&) {
  return nullptr;  // A read-only folder matters only if there is something to write.
}

/// A run that was killed while it replaced a data file leaves the model whole, but on an interim name.
bool was_interrupted(const InputFiles& input) {
  return std::ranges::any_of(input.locations(), [](const std::string& name) { return name.ends_with(interim_suffix); });
}

void repair_file(const Job& job, Rules rules, Result& result) {
  if (!job.output.empty() && job.output != job.input) require_model_name(job.output);
  if (!job.output.empty()) remove_leftover(job.output);
  std::unique_ptr<StagedFiles> files = lock_if_in_place(job);
  InputFiles input(job.input);
  const ModelFile file(job.input);
  // The rules keep one core busy. Meanwhile another gets ready for what follows them.
  const std::shared_future<std::unique_ptr<Model>> original = in_background([&] {
    load_schemas();
    return job.verify || job.diff ? file.read() : nullptr;
  });
  std::unique_ptr<Model> model = file.read();
  input.add_data_of(*model);
  if (files) remove_data_leftovers(job.output, input.locations());
  result.model = summarize(*model, file.content().size());
  constexpr size_t has_large_products = size_t{32} << 20;
  const bool prepares = job.verify && result.model->bytes > has_large_products;
  [[maybe_unused]] const auto preparing = prepares ? in_background(prepare_large_products) : std::future<void>();

  RepairSteps steps(job, rules, std::move(model), [&] -> const Model& { return *original.get(); }, result);
  if (!steps.is_worth_judging()) return input.require_unchanged();

  // Writing, the checker and verification overlap. Nothing is put in place before all three are through.
  const bool changed = steps.attempt().changed();
  const bool is_there_already = !changed && job.output == job.input && !was_interrupted(input);
  const bool writes = steps.may_write() && !job.output.empty() && !is_there_already;
  std::optional<ModelImage> image;
  std::optional<StagedModel> staged;
  if (writes || changed) image.emplace(*steps.attempt().model, format_of(job.output), changed ? nullptr : &file);
  if (writes) {
    require_replaceable(job.output);
    if (!files) files = std::make_unique<StagedFiles>(job.output);
    staged.emplace(*image, input, job.output, *files);
  }
  if (!steps.judge(image ? &*image : nullptr) || !staged) return input.require_unchanged();
  if (Strings locations = staged->commit(); !locations.empty()) result.data_files = std::move(locations);
  result.written = true;
}

std::unique_ptr<Model> repair_in_memory(const Model& model, const Job& job, Rules rules, Result& result) {
  result.model = summarize(model, encode_model(model).size());
  RepairSteps steps(job, rules, clone(model), [&] -> const Model& { return model; }, result);
  if (!steps.is_worth_judging()) return nullptr;
  std::optional<ModelImage> image;
  if (steps.attempt().changed()) image.emplace(*steps.attempt().model, Format::binary);
  return steps.judge(image ? &*image : nullptr) ? std::move(steps.attempt().model) : nullptr;
}

}  // namespace

Result repair(const Job& job, Rules rules) {
  return result_of(job, [&](Result& result) { repair_file(job, rules, result); });
}

Repaired repair(const Model& model, const Job& job, Rules rules) {
  Repaired repaired;
  repaired.result =
      result_of(job, [&](Result& result) { repaired.model = repair_in_memory(model, job, rules, result); });
  return repaired;
}

}  // namespace onnxfix
