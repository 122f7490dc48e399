#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "base/budget.h"
#include "base/descriptor.h"
#include "io/file_access.h"
#include "report/result.h"

namespace onnxfix {

/// The results of earlier runs, kept in the output folder so that a run can skip what is done. Each is a line that
/// is appended under a lock, so shards can share the file. A line that is lost or torn only costs doing a model again.
class StateFile {
 public:
  /// Creates the folder and the file if need be. Throws FileError. No wait for the lock outlasts the budget.
  StateFile(const std::string& folder, const Readers& readers, const Budget& budget);

  /// The latest result for a model, if the `circumstances` were the same: all that the result depends on.
  std::optional<Result> find(const std::string& model, const std::string& circumstances) const;
  void record(const std::string& model, const std::string& circumstances, const Result& result);

 private:
  void load();

  std::string path_;
  Budget budget_;
  Descriptor file_;
  /// By the digest of the model's path.
  std::unordered_map<std::string, std::string> lines_;
};

}  // namespace onnxfix
