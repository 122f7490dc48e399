#include "retype/half_trial.h"

#include "exec/executor.h"
#include "retype/half_drift.h"
#include "retype/half_ranges.h"
#include "retype/half_rounding_trial.h"

namespace onnxfix {
namespace {

bool takes_one_image(const Graph& graph, Analysis& analysis) {
  const std::vector<Value*> inputs = required_inputs(graph);
  return inputs.size() == 1 && analysis.element(*inputs[0]) == DataType::float32 &&
         analysis.type(*inputs[0]).rank() == 4;
}

/// Calls `attempt` with the user's inputs and then with made-up ones. It returns false to ask for other sizes.
void for_each_trial_input(const Model& model, Analysis& analysis, InputOptions options,
                          const std::function<bool(const TestInputs&)>& attempt) {
  const Graph& graph = model.graph();
  if (!options.given.empty()) attempt(make_test_inputs(graph, analysis, {}, options));
  options.given.clear();

  // A model with few inputs needs several seeds to show its range.
  constexpr int64_t enough_elements = 1024;
  int64_t elements = 0;
  for (uint64_t seeds = seeds_for(model); seeds > 0 && elements < enough_elements; --seeds, ++options.seed) {
    try_test_inputs(graph, analysis, options, 2, [&](const TestInputs& inputs) {
      elements += inputs.element_count();
      return attempt(inputs);
    });
  }
  // Pixels lie between 0 and 1, where a network's terms cancel as they don't on bolder inputs.
  if (takes_one_image(graph, analysis)) {
    attempt(make_test_inputs(graph, analysis, {.extent = 64, .tame_integer = 1}, options));
  }
}

struct ReferenceRuns {
  std::vector<ReferenceRun> runs;
  /// Of the last run that failed.
  std::string failure;
};

ReferenceRuns run_in_float32(const Trials& trials, Rewriter& rewriter, Executor& executor, HalfRanges& ranges) {
  const Graph& graph = rewriter.model.graph();
  ReferenceRuns result;
  const auto attempt = [&](const TestInputs& inputs) {
    for (const Value* input : required_inputs(graph)) ranges.note(input, inputs.feed.at(input->name));
    try {
      result.runs.emplace_back(inputs.feed, executor.run(graph, inputs.feed));
    } catch (const Invalid& error) {
      result.failure = error.what();
      return false;
    } catch (const Error& error) {
      result.failure = error.what();  // Other sizes won't help against an unknown op or a limit.
    }
    return true;
  };
  try {
    for_each_trial_input(rewriter.model, rewriter.analysis, trials.options().inputs_with_test_data(), attempt);
  } catch (const Unsupported& error) {
    result.failure = error.what();
  }
  return result;
}

}  // namespace

void try_in_half(const Trials& trials, Rewriter& rewriter, HalfChoice& choice) {
  const std::unique_ptr<Executor> executor = trials.executor();
  HalfRanges ranges(*executor);
  RoundingTrial rounding(trials, *executor, choice.nodes, rewriter.analysis);
  const ReferenceRuns reference = run_in_float32(trials, rewriter, *executor, ranges);
  if (reference.runs.empty()) {
    choice.failure = reference.failure;
    choice.nodes.clear();
    return;
  }

  const std::unordered_set<const Node*> imprecise = rounding.imprecise_nodes(rewriter.model.graph(), ranges);
  const auto objection = [&](const Node& node) -> std::optional<std::string> {
    if (!ranges.was_reached(node)) return "want of inputs that reach them";
    if (auto problem = ranges.problem(node)) return problem;
    return imprecise.contains(&node) ? std::optional("loss of precision") : std::nullopt;
  };
  for (Node* node : std::exchange(choice.nodes, {})) {
    if (const auto reason = objection(*node)) {
      choice.kept[*reason].push_back(node);
    } else {
      choice.nodes.push_back(node);
    }
  }
  limit_drift(trials, rewriter.model, reference.runs, choice);
}

}  // namespace onnxfix
