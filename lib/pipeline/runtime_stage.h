#pragma once

// Makes a model work in the user's runtime. The rule `runtime-rejects` respells single nodes. Around it, this tries
// measures that change the whole model, each on a fresh copy and each adding to those before:
//
//   1. nothing, since a model that works is left as it is,
//   2. a header that the runtime takes, and the nearest built-in target,
//   3. constants folded, and the rewrites of the target `portable`,
//   4. loops unrolled, loose inputs and outputs connected, float32 in place of float16, --simplify,
//   5. other opsets.

#include "pipeline/attempt.h"
#include "pipeline/job.h"

namespace onnxfix {

class RuntimeTrials;

class RuntimeStage {
 public:
  /// Starts the runtime, if the job names one. Throws UsageError if it isn't installed.
  explicit RuntimeStage(const Job& job);
  RuntimeStage(const RuntimeStage&) = delete;
  RuntimeStage& operator=(const RuntimeStage&) = delete;
  ~RuntimeStage();

  /// The first attempt whose result works, or else the one with the fewest errors. Without a runtime there is just one.
  Attempt apply(std::unique_ptr<Model> model, const RuleSetup& setup, const TrialOptions& options);

  /// For the report on that attempt: what the runtime gave, or that only a table was consulted. Nothing if the job
  /// names neither a runtime nor a target.
  std::optional<std::string> evidence(const Attempt& attempt) const;

 private:
  const Job& job_;
  std::unique_ptr<RuntimeTrials> trials_;
};

}  // namespace onnxfix
