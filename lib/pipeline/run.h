#pragma once

// `onnxfix run`: executes a model as it is, repairing nothing.

#include <optional>
#include <string>
#include <vector>

#include "pipeline/in_runtime.h"
#include "pipeline/profile.h"

namespace onnxfix {

struct RunJob {
  std::string model;
  DataOptions data;
  RuntimeOptions runtime;
  Budget budget;
  /// A folder for the inputs and the outputs.
  std::string save;
  DataFormat save_format = DataFormat::npy;
  bool profile = false;
};

struct RunResult {
  struct Output {
    std::string name;
    Datum datum;
    /// Absent if the test data doesn't have this output.
    std::optional<Comparison> comparison;
  };

  /// The name of the set of test data, if there are several.
  std::string test_set;
  /// The inputs that were made up.
  Feed made_up;
  std::vector<Output> outputs;
  /// Why the model didn't run.
  std::optional<std::string> failure;
  /// Absent unless the job names a runtime.
  std::optional<RuntimeVerdict> in_runtime;
  bool is_random = false;
  double seconds = 0;
  Strings saved;
  std::optional<Profile> profile;

  bool passed() const;
};

/// One result for each set of test data, or just one without any. Throws FileError or UsageError. What is wrong with
/// the model is in the results.
std::vector<RunResult> run_model(const RunJob& job);

/// For a terminal. The failure is left to the caller.
std::string run_report(const RunResult& result);

}  // namespace onnxfix
