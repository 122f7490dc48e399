#pragma once

// Which runs a model gets before it is rounded to float16, and again before the result is trusted.
//
//   every model:       the user's data, ordinary inputs, the other branch of an If, loud inputs, quiet inputs
//   a cheap one also:  several draws of noise, loud constant inputs, and one long axis

#include "trial/reference_run.h"
#include "trial/trial_options.h"

namespace onnxfix {

struct ReferenceRuns {
  std::vector<ReferenceRun> runs;
  /// Whether a run costs next to nothing. That goes by counted work, so it is the same on every machine.
  bool is_cheap = false;
  /// Of the last run that failed.
  std::string failure;
  std::string failure_on_users_data;
};

/// Sees the values of each run, and then learns whether the run got to its end.
struct RunWatcher {
  std::function<void(const Value&, const Datum&)> on_value;
  /// With null if it failed.
  std::function<void(const ReferenceRun*)> on_end;
};

/// Only runs that are to be compared are returned. The others are made just for a watcher.
ReferenceRuns make_reference_runs(const Model& model, Analysis& analysis, const TrialOptions& options,
                                  const RunWatcher* watcher = nullptr);

}  // namespace onnxfix
