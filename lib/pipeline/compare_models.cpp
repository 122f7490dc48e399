#include "pipeline/compare_models.h"

#include "diff/graph_diff.h"
#include "diff/numeric_diff.h"
#include "io/model_file.h"
#include "pipeline/in_runtime.h"
#include "pipeline/result_of.h"

namespace onnxfix {
namespace {

/// Our executor compares the two models, so they agree in the runtime too if each agrees with the executor there.
void ask_runtime(const Model& model, const std::string& path, const RuntimeOptions& runtime, const InputOptions& inputs,
                 NumericDiff& numbers) {
  const RuntimeVerdict verdict = verdict_of_runtime(model, inputs, runtime);
  if (!verdict.agrees) numbers.mismatches.push_back(fmt::format("{}: {}", path, verdict.text));
}

}  // namespace

Result compare_models(const Job& job, const std::string& other, bool only_outputs_count) {
  return result_of(job, [&](Result& result) {
    result.compared_with = other;
    const std::unique_ptr<Model> before = ModelFile(job.input).read();
    const std::unique_ptr<Model> after = ModelFile(other).read();
    const TrialOptions options = job.data.load(before->graph());
    const Matching matching(*before, *after);
    Diff& diff = result.diff.emplace(graph_diff(matching));
    if (!diff.empty() && job.verify) diff.numbers = numeric_diff(matching, options);
    if (diff.numbers && job.runtime.is_given()) {
      ask_runtime(*before, job.input, job.runtime, options.inputs_with_test_data(), *diff.numbers);
      ask_runtime(*after, other, job.runtime, job.data.load(after->graph()).inputs_with_test_data(), *diff.numbers);
    }
    const bool passes = diff.empty() || (only_outputs_count && diff.numbers && diff.numbers->outputs_agree());
    result.status = passes ? Status::clean : Status::failed;
  });
}

}  // namespace onnxfix
