#pragma once

#include <deque>

#include "retype/half_ranges.h"
#include "trial/trials.h"

namespace onnxfix {

/// Finds the nodes that suffer from rounding. Whenever one of the given nodes runs, it runs again on its inputs rounded
/// to float16, and the results are compared.
class RoundingTrial {
 public:
  /// Adds its probes to `watched`, before that runs the model.
  RoundingTrial(const Trials& trials, Executor& watched, std::span<Node* const> nodes, Analysis& analysis);
  RoundingTrial(const RoundingTrial&) = delete;
  RoundingTrial& operator=(const RoundingTrial&) = delete;

  /// Those nodes, and the ones that must stay exact for their sake.
  std::unordered_set<const Node*> imprecise_nodes(Graph& graph, const HalfRanges& ranges) const;

 private:
  /// `values` are the node's inputs and then its outputs, and `data` is what they hold.
  void run_rounded(const Node& node, std::span<const Value* const> values, std::span<const Datum> data);

  std::unique_ptr<Executor> executor_;
  std::deque<Probe> probes_;
  std::unordered_map<const Node*, int> run_counts_;
  std::unordered_set<const Node*> sensitive_;
};

}  // namespace onnxfix
