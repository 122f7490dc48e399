#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "ir/tensor.h"

namespace onnxfix {

/// A text that changes whenever the file does, or any file below the folder. No content is read.
std::string stamp_of(const std::filesystem::path& path);

/// 0 if there is no such file.
size_t size_of(const std::filesystem::path& path);

/// The files that make up a model, at one moment.
struct ModelFiles {
  std::string stamp;
  /// The locations of its data files, and of those that a repair may take for a missing one.
  Strings data;

  /// Reads the model. A file that is absent or no model has no data.
  static ModelFiles survey(const std::string& path);
  /// For a model that is known to name these data files.
  static ModelFiles with_data(const std::string& path, const std::set<std::string>& locations);
};

}  // namespace onnxfix
