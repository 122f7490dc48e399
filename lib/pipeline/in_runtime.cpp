#include "pipeline/in_runtime.h"

#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"
#include "io/input_files.h"
#include "io/model_image.h"
#include "io/paths.h"
#include "io/staged_model.h"
#include "runtime/reduction.h"

namespace onnxfix {

RuntimeVerdict verdict_of_runtime(const Model& model, const InputOptions& inputs, const RuntimeOptions& options) {
  Runtime runtime(options);
  Examiner examiner(runtime);
  const std::vector<Sample> samples = samples_of(model, inputs, 1);
  const std::optional<Fault> fault = examiner.fault_in_whole(samples.front());
  if (!fault) return {true, describe_success(runtime, samples.front())};

  std::string text = fmt::format("{} {}", runtime.title(), fault->words);
  if (const std::optional<FaultyStretch> stretch = first_faulty_stretch(samples.front(), examiner)) {
    const std::vector<const Node*> nodes = stretch->piece.working_nodes();
    text += fmt::format("; it first departs at {}", location(*nodes.back()));
    if (nodes.size() > 1) text += fmt::format(", together with {}", label(*nodes.front()));
    if (stretch->fault.words != fault->words) text += fmt::format(", where it {}", stretch->fault.words);
  }
  return {false, text};
}

std::string reduce(const Job& job) {
  if (!job.runtime.is_given()) throw UsageError("reduce needs --runtime or --runtime-command");
  if (same_file(job.input, job.output)) throw UsageError("OUT would replace the model");
  require_model_name(job.output);
  require_replaceable(job.output);
  const BudgetScope scope(job.budget);
  const std::unique_ptr<Model> model = ModelFile(job.input).read();
  Runtime runtime(job.runtime);
  Examiner examiner(runtime);
  for (const Sample& sample : samples_of(*model, job.data.load(model->graph()).inputs_with_test_data(), 2)) {
    const std::optional<Fault> fault = examiner.fault_in_whole(sample);
    if (!fault) continue;
    const FaultyStretch small = reduced(sample, *fault, examiner);
    const ModelImage image(small.piece.model(), format_of(job.output));
    write_file({.path = job.output, .content = image.model_file, .readers = Readers(Strings{job.input})});

    Strings ops;
    for (const Node& node : small.piece.model().graph().nodes()) ops.push_back(format_as(node.op()));
    return printable(fmt::format("{} {}", runtime.title(), small.fault.words)) + "\n" +
           printable(fmt::format("wrote {}: {} ({}), {}", job.output, counted(ops.size(), "node"), quoted_list(ops),
                                 format_size(image.model_file.size()))) +
           "\n";
  }
  throw Unsupported("the model works in {}, so there is nothing to reduce", runtime.title());
}

}  // namespace onnxfix
