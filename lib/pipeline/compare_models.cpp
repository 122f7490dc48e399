#include "pipeline/compare_models.h"

#include "diff/graph_diff.h"
#include "diff/numeric_diff.h"
#include "io/model_file.h"
#include "pipeline/result_of.h"

namespace onnxfix {

Result compare_models(const Job& job, const std::string& other, bool only_outputs_count) {
  return result_of(job, [&](Result& result) {
    result.compared_with = other;
    const std::unique_ptr<Model> before = ModelFile(job.input).read();
    const std::unique_ptr<Model> after = ModelFile(other).read();
    const TrialOptions options = job.data.load(before->graph());
    const Matching matching(*before, *after);
    Diff& diff = result.diff.emplace(graph_diff(matching));
    if (!diff.empty() && job.verify) diff.numbers = numeric_diff(matching, options);
    const bool passes = diff.empty() || (only_outputs_count && diff.numbers && diff.numbers->outputs_agree());
    result.status = passes ? Status::clean : Status::failed;
  });
}

}  // namespace onnxfix
