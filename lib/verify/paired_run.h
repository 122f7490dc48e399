#pragma once

// The result runs whole. Whenever it reaches a region, the original's nodes run on the result's values, and the two are
// compared where the region ends. So identical nodes are computed once, and rounding noise doesn't travel on to flip a
// later ArgMax.

#include <deque>

#include "verify/region_check.h"
#include "verify/run_trace.h"
#include "verify/subject.h"

namespace onnxfix {

class PairedRun {
 public:
  /// Finds the regions, and runs nothing yet.
  explicit PairedRun(const Subject& subject);
  PairedRun(const PairedRun&) = delete;
  PairedRun& operator=(const PairedRun&) = delete;

  /// One for each region.
  std::deque<RegionCheck> checks;
  /// One for each run so far, whether or not it got to the end.
  std::deque<RunTrace> traces;
  /// Of the first made-up inputs that the result ran on.
  std::optional<Sizing> working_sizing;

  enum class Failure : uint8_t { none, invalid, unsupported, over_limit };

  struct Outcome {
    /// The result's, unless it failed.
    std::vector<Datum> outputs;
    Failure failure = Failure::none;
    std::string failure_text;
    /// Its node is null unless the failure is `invalid` and a node caused it.
    NodeFailure culprit{};
    /// Set if a region differs, or if the result fails where the original runs.
    StageResult objection;
  };

  Outcome run(const TestInputs& inputs);
  /// For inputs of a size at which the original has no meaning.
  Outcome run_without_comparing(const TestInputs& inputs);

  /// Makes each If around the region take the branch that leads to it. Only a region that differs is an objection,
  /// since the rest of the model may not be meant for this branch with these inputs.
  StageResult run_towards(const Region& region, const TestInputs& inputs);

  /// The original's outputs, with the inputs cast to its types. Nothing if it fails.
  std::optional<std::vector<Datum>> run_original(Feed feed) const;

  /// For a difference that no single region accounts for. The suspects are the fixes that have not been cleared.
  Objection objection_to_whole(std::string reason) const;

 private:
  Outcome run_result(const TestInputs& inputs, const std::function<bool(const Region&)>& is_compared);
  Outcome blaming_failure(Outcome outcome, const TestInputs& inputs) const;

  const Subject& subject_;
  Executor original_;
  Executor result_;
  std::deque<Probe> probes_;
  /// For each region, how often it is still to be compared in this run.
  std::deque<int> comparisons_left_;
};

/// Blames the fixes that made the region, and starts the reason with its place.
Objection objection_to(const Region& region, Verdict verdict, std::string_view reason);

/// Casts each fed tensor to the element type that the graph's input of its name declares.
void cast_to_declared_types(Feed& feed, const Graph& graph);

/// Gives made-up inputs the result's types, and only such values as the original's types can hold too.
void fit_to_both_models(Feed& feed, const Lineage& lineage);

}  // namespace onnxfix
