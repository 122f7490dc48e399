#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/budget.h"
#include "rewrite/conversions.h"
#include "rewrite/selection.h"
#include "runtime/runtime_options.h"
#include "trial/trial_options.h"

namespace onnxfix {

/// The data to run a model on, as the user names it.
struct DataOptions {
  std::string test_data;
  /// For an input's name, a file or a list of values.
  std::map<std::string, std::string> inputs;
  std::map<std::string, NumberRange> ranges;
  std::map<std::string, int64_t> dims;
  uint64_t seed = 0;
  std::optional<double> rtol;
  std::optional<double> atol;

  /// Reads the files. Throws FileError or UsageError.
  TrialOptions load(const Graph& graph) const;
};

/// What to do with one model.
struct Job {
  std::string input;
  /// Empty for a dry run. It may be the input.
  std::string output;
  Selection selection;
  Conversions conversions;
  RuntimeOptions runtime;
  DataOptions data;
  Budget budget;
  /// Write the model although defects remain.
  bool partial = false;
  bool verify = true;
  bool allow_unverified = false;
  /// Put the changes in the result.
  bool diff = false;
};

}  // namespace onnxfix
