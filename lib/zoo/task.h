#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/stamp.h"
#include "zoo/batch.h"
#include "zoo/tree.h"

namespace onnxfix {

/// One model of a batch.
struct Task {
  Tree::File file;
  /// Empty if nothing is written.
  std::string output;
  const Recipe* recipe = nullptr;
  /// Both as they were before the run, and known only if the batch writes.
  ModelFiles source;
  ModelFiles old_output;
  /// Absent while it is still to do.
  std::optional<Result> result;

  std::filesystem::path beside_input(const std::string& location) const {
    return std::filesystem::path(file.path).parent_path() / location;
  }
  std::filesystem::path beside_output(const std::string& location) const {
    return std::filesystem::path(output).parent_path() / location;
  }
};

}  // namespace onnxfix
