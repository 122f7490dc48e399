#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "diff/diff.h"
#include "rewrite/finding.h"
#include "verify/verification.h"

namespace onnxfix {

enum class Status : uint8_t {
  clean,
  /// Converted, too.
  repaired,
  /// The model is the problem: defects remain, or verification failed.
  failed,
  /// Wrong usage, a file that can't be read or written, or a bug in onnxfix.
  error,
};

std::string_view format_as(Status status);
int exit_code(Status status);

/// The input, in a line.
struct ModelSummary {
  std::string producer;
  std::optional<int64_t> opset;
  size_t nodes = 0;
  size_t bytes = 0;
};

/// All that happened to one model. Every report is made from this alone.
struct Result {
  std::string input;
  /// Where the model goes. Empty for a check or a dry run.
  std::string output;
  Status status = Status::error;
  /// What ended the job early, if anything did.
  std::string error;
  std::optional<ModelSummary> model;
  /// The same of what --simplify has made of it.
  std::optional<ModelSummary> simplified;
  std::vector<Finding> findings;
  /// Absent if the job ended before it.
  std::optional<Verification> verification;
  bool written = false;
  /// The files that must go wherever the written model goes, from its folder. Absent if it needs none.
  std::optional<std::vector<std::string>> data_files;
  double seconds = 0;
  /// The second model of `onnxfix diff`, where `failed` means that they differ in what --fail-on looks at.
  std::string compared_with;
  /// Only if some report shows it.
  std::optional<Diff> diff;
};

/// The worst of them.
int exit_code(std::span<const Result> results);

}  // namespace onnxfix
