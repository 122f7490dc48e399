#pragma once

#include <filesystem>
#include <map>

#include "io/test_data.h"
#include "ir/model.h"

namespace onnxfix {

/// A new folder that only the user can read. It goes with all that is in it.
class TemporaryFolder {
 public:
  /// Throws FileError.
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path path;
};

/// The files through which one model goes to a runtime, and its outputs come back. They are copies, since some runtimes
/// write beside their input.
class QuestionFolder : public TemporaryFolder {
 public:
  /// Throws FileError, or Unsupported for an input that NumPy has no array for.
  QuestionFolder(const Model& model, const Feed& feed);

  std::string model_file() const { return path / "model.onnx"; }
  std::string inputs_file() const { return path / "inputs.npz"; }
  std::string outputs_file() const { return path / "outputs.npz"; }
  std::string log_file() const { return path / "log.txt"; }

  /// The runtime's own words for its failure, on one line. Empty if it has left none.
  std::string complaint() const;
};

/// The end of what a program has printed, on one line.
std::string last_words_in(const std::filesystem::path& log);

}  // namespace onnxfix
