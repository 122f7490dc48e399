#include "diff/numeric_diff.h"

#include "diff/layer_errors.h"
#include "exec/executor.h"
#include "ir/cast.h"
#include "ir/walk.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

/// Models of two precisions can still be fed and compared.
Datum in_precision(const Datum& datum, DataType type) {
  const DataType given = type_of(datum).element;
  const bool is_same_kind = (is_float(given) && is_float(type)) || (is_integer(given) && is_integer(type));
  return datum.is_tensor() && is_same_kind ? cast(datum.tensor(), type) : datum;
}

class PairedRun {
 public:
  PairedRun(const Matching& matching, const TrialOptions& options)
      : matching_(matching),
        before_(matching.before.graph()),
        after_(matching.after.graph()),
        seed_(options.inputs.seed),
        tolerance_(options.tolerance.value_or(std::ranges::max(
            {end_to_end_tolerance(matching.before), end_to_end_tolerance(matching.after)}, {}, &Tolerance::scaled))) {}

  /// Throws if either model doesn't run.
  void run(const TestInputs& inputs, NumericDiff& numbers) const {
    const std::vector<Datum> ours = Executor(seed_).run(before_, inputs.feed);
    const std::vector<Datum> theirs = Executor(seed_).run(after_, feed_for_second(inputs.feed));
    const bool is_first = numbers.runs.empty();
    if (!std::ranges::contains(numbers.runs, inputs.description)) numbers.runs.push_back(inputs.description);
    for (size_t i = 0; i < ours.size(); ++i) {
      const std::string& name = before_.outputs()[i]->name;
      size_t j = std::ranges::find(after_.outputs(), name, &Value::name) - after_.outputs().begin();
      if (j == theirs.size() && ours.size() == theirs.size()) j = i;
      const Comparison comparison = j < theirs.size() ? agree(theirs[j], ours[i]) : Comparison{"it is missing"};
      numbers.max_abs_diff = std::max(numbers.max_abs_diff, comparison.max_abs_diff);
      if (comparison.mismatch) numbers.mismatches.push_back(fmt::format("output '{}': {}", name, *comparison.mismatch));
    }
    if (!numbers.mismatches.empty()) numbers.first_divergence = first_divergence(inputs.feed);
    if (is_first && has_reduced_precision(matching_)) measure_layers(inputs.feed, numbers);
  }

 private:
  void measure_layers(const Feed& feed, NumericDiff& numbers) const try {
    numbers.layers = layer_errors(matching_, feed, feed_for_second(feed), seed_);
  } catch (const LimitExceeded& error) {
    numbers.obstacle = fmt::format("the layers: {}", error.what());
  }

  Comparison agree(const Datum& got, const Datum& expected) const {
    return compare(in_precision(got, type_of(expected).element), expected, tolerance_);
  }

  Feed feed_for_second(const Feed& feed) const {
    Feed second;
    for (const Value* input : after_.inputs()) {
      const Value* partner = matching_.partner(*input);
      if (!partner || !feed.contains(partner->name)) continue;
      second[input->name] = in_precision(feed.at(partner->name), input->annotation.value_or(Annotation{}).type.element);
    }
    return second;
  }

  /// Runs both again, this time keeping the values of the first main graph.
  std::string first_divergence(const Feed& feed) const {
    Bindings expected;
    std::string divergence;
    Executor first(seed_);
    first.observer = [&](const Node& node, std::span<const Datum> data, double) {
      for (size_t i = 0; i < data.size() && &node.graph() == &before_; ++i) {
        if (const Value* partner = node.output(i) ? matching_.partner(*node.output(i)) : nullptr)
          expected[partner] = data[i];
      }
    };
    Executor second(seed_);
    second.observer = [&](const Node& node, std::span<const Datum> data, double) {
      for (size_t i = 0; i < data.size() && divergence.empty(); ++i) {
        const auto entry = expected.extract(node.output(i));
        if (const auto mismatch = entry ? agree(data[i], entry.mapped()).mismatch : std::nullopt) {
          divergence = fmt::format("'{}' at {}: {}", node.output(i)->name, location(node), *mismatch);
        }
      }
    };
    try {
      first.run(before_, feed);
      second.run(after_, feed_for_second(feed));
    } catch (const LimitExceeded& error) {
      if (divergence.empty()) return fmt::format("not found: {}", error.what());
    }
    return divergence;
  }

  const Matching& matching_;
  const Graph& before_;
  const Graph& after_;
  uint64_t seed_;
  Tolerance tolerance_;
};

}  // namespace

NumericDiff numeric_diff(const Matching& matching, const TrialOptions& options) {
  const PairedRun pair(matching, options);
  NumericDiff numbers;
  Analysis analysis;
  std::string obstacle;
  int64_t elements_fed = 0;
  const auto attempt = [&](const TestInputs& inputs) {
    try {
      if (numbers.mismatches.empty()) pair.run(inputs, numbers);
      elements_fed += inputs.element_count();
      return true;
    } catch (const Invalid& error) {
      if (obstacle.empty()) obstacle = error.what();
      return false;
    }
  };
  try {
    for (const TrialOptions& set : options.for_each_test_set()) {
      InputOptions inputs = set.inputs_with_test_data();
      const uint64_t last_seed = inputs.seed + seeds_for(matching.before);
      // A handful of numbers can agree by luck, say by all being positive.
      constexpr int64_t enough_elements = 256;
      do {
        try_test_inputs(matching.before.graph(), analysis, inputs, sizing_rounds().size(), attempt);
      } while (elements_fed > 0 && elements_fed < enough_elements && ++inputs.seed != last_seed);
    }
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    obstacle = error.what();
  }
  if (numbers.runs.empty()) numbers.obstacle = obstacle;
  return numbers;
}

}  // namespace onnxfix
