#include "diff/numeric_diff.h"

#include "exec/executor.h"
#include "ir/cast.h"
#include "ir/walk.h"
#include "trial/stored_outputs.h"

namespace onnxfix {
namespace {

/// Models of two precisions can still be fed and compared.
Datum in_precision(const Datum& datum, DataType type) {
  return datum.is_tensor() && is_float(datum.tensor().type()) && is_float(type) ? cast(datum.tensor(), type) : datum;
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
    numbers.runs.push_back(inputs.description);
    for (size_t i = 0; i < ours.size(); ++i) {
      const std::string& name = before_.outputs()[i]->name;
      size_t j = std::ranges::find(after_.outputs(), name, &Value::name) - after_.outputs().begin();
      if (j == theirs.size() && ours.size() == theirs.size()) j = i;
      const Comparison comparison = j < theirs.size() ? agree(theirs[j], ours[i]) : Comparison{"it is missing"};
      numbers.max_abs_diff = std::max(numbers.max_abs_diff, comparison.max_abs_diff);
      if (comparison.mismatch) numbers.mismatches.push_back(fmt::format("output '{}': {}", name, *comparison.mismatch));
    }
    if (!numbers.mismatches.empty()) numbers.first_divergence = first_divergence(inputs.feed);
  }

 private:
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
  const auto attempt = [&](const TestInputs& inputs) {
    try {
      if (numbers.mismatches.empty()) pair.run(inputs, numbers);
      return true;
    } catch (const Invalid& error) {
      if (obstacle.empty()) obstacle = error.what();
      return false;
    }
  };
  try {
    for (const TrialOptions& set : options.for_each_test_set()) {
      try_test_inputs(matching.before.graph(), analysis, set.inputs_with_test_data(), sizing_rounds().size(), attempt);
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
