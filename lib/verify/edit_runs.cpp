#include "verify/edit_runs.h"

#include <ranges>

#include "analysis/claims.h"
#include "exec/executor.h"
#include "exec/layout.h"
#include "ir/walk.h"
#include "rewrite/binding.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

Bindings bindings_from(const Feed& feed, const Graph& graph) {
  Bindings given;
  for (const Value* input : graph.inputs()) {
    if (feed.contains(input->name)) given[input] = feed.at(input->name);
  }
  return given;
}

/// The original's inputs, of which the bound ones get their constants.
Bindings with_bound_inputs(const EditedInterface& models, const Feed& feed) {
  Bindings given = bindings_from(feed, models.before.graph());
  for (const Value* input : models.before.graph().inputs()) {
    if (!models.conversions.edits.bindings.contains(input->name)) continue;
    const Binding binding = Binding::of(*input, models.conversions);
    Shape shape = binding.content.shape();
    for (const auto& [axis, source] : binding.sources) {
      shape[axis] = given.at(source.input).tensor().dim(static_cast<int64_t>(source.axis));
    }
    given[input] = broadcast_to(binding.content, shape);
  }
  return given;
}

/// Those that the edited model has.
std::vector<PortMap> remaining_inputs(const EditedInterface& models) {
  std::vector<PortMap> inputs = PortMaps(models.before, models.conversions.edits).inputs;
  std::erase_if(inputs, [&](const PortMap& map) {
    return !std::ranges::contains(models.after.graph().inputs(), map.name, &Value::name);
  });
  return inputs;
}

std::vector<const Value*> originals_of(std::span<const PortMap> maps) {
  return {std::from_range, maps | std::views::transform(&PortMap::original)};
}

/// Throws if either model fails.
CutRun compare_through_cut(const EditedInterface& models, const Feed& original_feed, uint64_t seed) {
  const std::vector<PortMap> inputs = remaining_inputs(models);
  const std::vector<PortMap> outputs = PortMaps(models.before, models.conversions.edits).outputs;
  Bindings given = with_bound_inputs(models, original_feed);
  Feed feed;
  for (const auto [map, datum] : std::views::zip(inputs, Executor(seed).evaluate(originals_of(inputs), given))) {
    const Datum& fed = feed[map.name] = map.at_port(datum);
    const Type declared = find_value(models.after.graph(), map.name)->annotation.value_or(Annotation{}).type;
    if (declared.is_tensor() && contradicts(declared, type_of(fed))) {
      return {Objection{Verdict::differs,
                        fmt::format("'{}' is declared as {}, but a run gives {}", map.name, declared, fed)}};
    }
    if (const auto loss = map.declared ? std::nullopt : map.loss(datum)) {
      return {Objection{Verdict::differs, fmt::format("the input '{}': {}", map.name, *loss)}};
    }
    // Both sides go on from the same numbers, also if the port's type has rounded them.
    given[map.original] = map.at_original(fed, type_of(datum).element);
  }
  const std::vector<Datum> expected = Executor(seed).evaluate(originals_of(outputs), given);
  for (const auto [map, got, wanted] :
       std::views::zip(outputs, Executor(seed).run(models.after.graph(), feed), expected)) {
    if (const auto mismatch = compare(got, map.at_port(wanted), end_to_end_tolerance(models.after)).mismatch) {
      return {Objection{Verdict::differs, fmt::format("the output '{}' differs: {}", map.name, *mismatch)}};
    }
  }
  return {.feed = feed};
}

struct NarrowingRuns {
  StageResult objection;
  bool has_run = false;
  std::string failure;
};

/// `model` is the edited one, or has been made of it.
void run_to_narrowed_outputs(const Model& model, std::span<const PortMap> outputs, const TrialOptions& options,
                             NarrowingRuns& runs) try {
  std::vector<const Value*> values;
  for (const PortMap& map : outputs) values.push_back(&model.value(map.original->id()).latest());
  const auto attempt = [&](const TestInputs& inputs) {
    try {
      const auto data = Executor(options.inputs.seed).evaluate(values, bindings_from(inputs.feed, model.graph()));
      runs.has_run = true;
      for (const auto [map, datum] : std::views::zip(outputs, data)) {
        const std::optional<std::string> loss = runs.objection ? std::nullopt : map.loss(datum);
        if (loss) runs.objection = Objection{Verdict::differs, fmt::format("the output '{}': {}", map.name, *loss)};
      }
      return true;
    } catch (const Invalid& error) {
      runs.failure = error.what();
      return false;
    }
  };
  Analysis analysis;
  for (const TrialOptions& set : options.for_each_test_set()) {
    try_test_inputs(model.graph(), analysis, set.inputs_with_test_data(), 2, attempt);
  }
} catch (const Error& error) {
  runs.failure = error.what();
}

}  // namespace

Feed values_at_cut(const EditedInterface& models, const InputOptions& options) {
  Analysis analysis;
  const Feed feed = make_test_inputs(models.before.graph(), analysis, {}, options).feed;
  const std::vector<const Value*> values = originals_of(remaining_inputs(models));
  const std::vector<Datum> data = Executor(options.seed).evaluate(values, with_bound_inputs(models, feed));
  Feed found;
  for (const auto [value, datum] : std::views::zip(values, data)) found[value->name] = datum;
  return found;
}

CutRun run_through_cut(const EditedInterface& models, const InputOptions& options) {
  CutRun run;
  const auto attempt = [&](const TestInputs& inputs) {
    try {
      run = compare_through_cut(models, inputs.feed, options.seed);
      return true;
    } catch (const Invalid&) {
      return false;
    }
  };
  try {
    Analysis analysis;
    try_test_inputs(models.before.graph(), analysis, options, 1, attempt);
  } catch (const Error&) {
    return {};  // The part that was cut away may be one that can't run.
  }
  return run;
}

StageResult check_narrowed_outputs(const EditedInterface& models, const Model& repaired, const TrialOptions& options) {
  std::vector<PortMap> outputs = PortMaps(models.before, models.conversions.edits).outputs;
  Analysis analysis;
  std::erase_if(outputs, [&](const PortMap& map) {
    const Value& inner = models.after.value(map.original->id());
    return !map.type || map.original->is_input() || holds_all(*map.type, analysis.element(inner));
  });
  if (outputs.empty()) return std::nullopt;
  NarrowingRuns runs;
  run_to_narrowed_outputs(models.after, outputs, options, runs);
  if (!runs.has_run) run_to_narrowed_outputs(repaired, outputs, options, runs);
  if (runs.has_run) return runs.objection;
  return Objection{Verdict::unverified,
                   fmt::format("no run shows that {} holds the values of '{}': {}\n--test-data or --input may get "
                               "there; --allow-unverified writes the model anyway",
                               *outputs.front().type, outputs.front().name, runs.failure)};
}

}  // namespace onnxfix
