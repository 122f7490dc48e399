#pragma once

// Which data files a model uses, and which models use a data file.

#include <filesystem>
#include <set>
#include <string>

#include "ir/model.h"

namespace onnxfix {

std::set<std::string> data_locations(const Model& model);
/// The same for a file of any name. None if it is no model.
std::set<std::string> data_locations(const std::string& path);

/// Finds the users of the data files in and below one folder. It looks at each folder once, so make a new one to see
/// later changes. What it learns is kept for the process, so that each model of a zoo doesn't read all the others.
class DataUsers {
 public:
  /// The folder has its links resolved.
  explicit DataUsers(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The `real_name` of each model that uses the file, among all files in the folder, its parent, and the folders down
  /// to that file.
  std::set<std::filesystem::path> of(const std::filesystem::path& file);

 private:
  std::filesystem::path folder_;
  std::set<std::filesystem::path> refreshed_;
};

}  // namespace onnxfix
