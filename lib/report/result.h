#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rewrite/finding.h"
#include "verify/verification.h"

namespace onnxfix {

enum class Status : uint8_t {
  clean,
  /// Converted, too.
  repaired,
  /// The model is the problem: defects remain, or verification failed.
  failed,
  /// Wrong usage, or a file that can't be read or written.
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
  std::vector<Finding> findings;
  /// Absent if the job ended before it.
  std::optional<Verification> verification;
  bool written = false;
  double seconds = 0;
};

}  // namespace onnxfix
