#pragma once

#include <memory>

#include "trial/trial_options.h"

namespace onnxfix {

class Executor;
class RuntimeTrials;

/// Leave to run the model, for a rule that must learn what inference can't tell. It is a rule's only way to the
/// executor, and a job that is to run nothing hands out none.
class Trials {
 public:
  explicit Trials(TrialOptions options) : options_(std::move(options)) {}

  /// The user's real runtime. Null unless the job names one.
  RuntimeTrials* runtime = nullptr;

  const TrialOptions& options() const { return options_; }

  /// The outputs of a main graph. Throws Invalid, Unsupported or LimitExceeded.
  std::vector<Datum> run(const Graph& graph, const Feed& feed) const;
  /// The same, with the conditions of some Ifs overruled.
  std::vector<Datum> run(const Graph& graph, const Feed& feed, const std::map<const Node*, bool>& conditions) const;

  /// For an engine that watches a run, or changes values during it.
  std::unique_ptr<Executor> executor() const;

 private:
  TrialOptions options_;
};

}  // namespace onnxfix
