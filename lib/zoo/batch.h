#pragma once

#include <functional>
#include <string>
#include <vector>

#include "pipeline/job.h"
#include "report/result.h"
#include "zoo/shard.h"

namespace onnxfix {

/// How to treat a model.
struct Recipe {
  /// Without its input and output.
  Job job;
  std::function<Result(const Job&)> run;
  /// The same for two recipes only if they give the same result.
  std::string identity;
};

struct ZooOptions {
  Strings exclude;
  Shard shard;
  bool copy_rest = false;
};

/// What to do with many models.
struct Batch {
  /// Files and folders.
  Strings inputs;
  /// The folder in which to mirror the one input folder. Empty if there is none.
  std::string mirror;
  bool in_place = false;
  ZooOptions options;
  /// For all workers together.
  Budget budget;
  /// Of the progress on stderr.
  int verbosity = 0;
  /// By the model's path. The recipe must outlive the run.
  std::function<const Recipe&(const std::string&)> recipe_for;
};

/// The results, in the order of their paths. Whatever happens to one model is in its result; what is wrong with the
/// batch as a whole throws UsageError or FileError before any model is touched. It forks, so the process must not
/// have started a thread.
std::vector<Result> run_batch(const Batch& batch);

}  // namespace onnxfix
