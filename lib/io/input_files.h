#pragma once

#include <set>
#include <string>

#include "io/file_access.h"
#include "io/stamp.h"
#include "ir/model.h"

namespace onnxfix {

/// The files that a job reads its model from. A graph and its weights are read at different moments, so they are only
/// known to belong together if no file has changed by the end.
class InputFiles {
 public:
  /// Before the model file is opened.
  explicit InputFiles(std::string path) : path_(std::move(path)), model_stamp_(stamp_of(path_)) {}
  /// Right after it has been read.
  void add_data_of(const Model& model);

  const std::string& path() const { return path_; }
  /// Those that the model names.
  const std::set<std::string>& locations() const { return locations_; }
  size_t external_tensors() const { return external_tensors_; }
  /// Of the model and its data files.
  Strings paths() const;

  /// Throws FileError.
  void require_unchanged() const;

 private:
  std::string path_;
  std::string model_stamp_;
  std::set<std::string> locations_;
  size_t external_tensors_ = 0;
  ModelFiles files_;
};

}  // namespace onnxfix
