#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "base/descriptor.h"
#include "report/result.h"

namespace onnxfix {

/// The results of earlier runs, kept in the output folder so that a run can skip what is done. Each is a line that
/// is appended under a lock, so shards can share the file. A line that is lost or torn only costs doing a model again.
class StateFile {
 public:
  /// Creates the folder and the file if need be. Throws FileError.
  explicit StateFile(const std::string& folder);

  /// The latest result for a model, if the `circumstances` were the same: all that the result depends on.
  std::optional<Result> find(const std::string& model, const std::string& circumstances) const;
  void record(const std::string& model, const std::string& circumstances, const Result& result);

 private:
  void load();

  Descriptor file_;
  /// By the digest of the model's path.
  std::unordered_map<std::string, std::string> lines_;
};

}  // namespace onnxfix
