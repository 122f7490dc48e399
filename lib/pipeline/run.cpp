#include "pipeline/run.h"

#include <chrono>
#include <filesystem>

#include "base/text.h"
#include "exec/executor.h"
#include "io/input_files.h"
#include "io/model_file.h"
#include "io/paths.h"
#include "ir/walk.h"
#include "trial/stored_outputs.h"
#include "trial/test_inputs.h"

namespace onnxfix {
namespace {

struct Execution {
  Feed inputs;
  RunResult result;
};

Execution execute(const Model& model, const Feed& inputs, const RunJob& job) {
  Execution execution{inputs};
  RunResult& result = execution.result;
  Executor executor(job.data.seed, Executor::Draws::independent);
  if (job.profile) {
    executor.observer = [&, &profile = result.profile.emplace()](const Node& node, auto outputs, double seconds) {
      // The other nodes are those of the standard's function bodies, which count as the op that they define.
      if (&node.graph().model() == &model) profile.record(node, outputs, seconds);
    };
  }
  const auto start = std::chrono::steady_clock::now();
  try {
    for (size_t i = 0; Datum& output : executor.run(model.graph(), inputs)) {
      result.outputs.emplace_back(model.graph().outputs()[i++]->name, std::move(output));
    }
  } catch (const Error& error) {
    result.failure = error.what();
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return execution;
}

/// On the first made-up inputs that the model takes. If it takes none, the first failure tells most.
Execution execute_on_made_up_inputs(const Model& model, const InputOptions& options, const RunJob& job) {
  Analysis analysis;
  std::optional<Execution> kept;
  try_test_inputs(model.graph(), analysis, options, 1, [&](const TestInputs& inputs) {
    Execution execution = execute(model, inputs.feed, job);
    const bool ran = !execution.result.failure;
    if (ran || !kept) kept = std::move(execution);
    return ran;
  });
  kept.value().result.made_up = kept->inputs;
  std::erase_if(kept->result.made_up, [&](const auto& input) { return options.given.contains(input.first); });
  return *std::move(kept);
}

/// Saved inputs and outputs tell of the weights and of the data that was given.
Readers readers_of_all(const InputFiles& model, const DataOptions& data) {
  Readers readers(model.paths());
  for (const auto& [name, source] : data.inputs) readers.add_source(source);
  readers.add_source(data.test_data);
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(data.test_data, no_folder)) {
    readers.add_source(entry.path());
  }
  return readers;
}

RunResult run_on(const Model& model, TrialOptions options, const RunJob& job, const Readers& readers) {
  const Graph& graph = model.graph();
  const TestData stored = options.test_data.value_or(TestData{});
  Feed& given = options.inputs.given;
  given.insert_range(stored.inputs);

  Strings missing;
  for (const Value* input : required_inputs(graph)) {
    if (!given.contains(input->name)) missing.push_back(input->name);
  }
  if (!missing.empty() && !stored.outputs.empty()) {
    throw UsageError("the test data has outputs, but not the inputs {}; --input gives them", quoted_list(missing));
  }
  auto [inputs, result] = missing.empty() && job.data.dims.empty()
                              ? execute(model, given, job)
                              : execute_on_made_up_inputs(model, options.inputs, job);
  result.is_random = has_random_ops(model);
  TestData computed{inputs};
  for (RunResult::Output& output : result.outputs) {
    computed.outputs[output.name] = output.datum;
    if (const auto expected = stored.outputs.find(output.name); expected != stored.outputs.end()) {
      output.comparison =
          compare_with_stored(output.datum, expected->second, options.tolerance.value_or(end_to_end_tolerance(model)));
    }
  }
  if (job.runtime.is_given()) result.in_runtime = verdict_of_runtime(model, {.given = inputs}, job.runtime);
  result.test_set = stored.name;
  if (!job.save.empty() && !result.failure) {
    const std::filesystem::path folder = std::filesystem::path(job.save) / stored.name;
    result.saved = save_test_data(folder, computed, graph, job.save_format, readers);
  }
  return result;
}

}  // namespace

bool RunResult::passed() const {
  const auto differs = [](const Output& output) { return output.comparison && output.comparison->mismatch; };
  return !failure && std::ranges::none_of(outputs, differs) && (!in_runtime || in_runtime->agrees);
}

std::vector<RunResult> run_model(const RunJob& job) {
  if (same_file(job.save, job.data.test_data)) throw UsageError("--save would overwrite the test data in {}", job.save);
  const BudgetScope scope(job.budget);
  InputFiles input(job.model);
  const auto model = ModelFile(job.model).read();
  input.add_data_of(*model);
  const Readers readers = job.save.empty() ? Readers() : readers_of_all(input, job.data);
  std::vector<RunResult> results;
  for (const TrialOptions& set : job.data.load(model->graph()).for_each_test_set()) {
    results.push_back(run_on(*model, set, job, readers));
  }
  input.require_unchanged();
  return results;
}

}  // namespace onnxfix
