#pragma once

// The names of data files, and where a model's data may be when it isn't where the model says.

#include <filesystem>
#include <string>
#include <vector>

namespace onnxfix {

/// The last part of a path from any system.
inline std::string base_name(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1); }

/// The name for a new data file of this model. It has no dot in front, since hidden data files are refused.
inline std::string data_name_for(const std::filesystem::path& model) {
  const std::string name = model.filename().concat(".data");
  return name.substr(name.find_first_not_of('.'));
}

/// The data files that exporters name after the model.
inline std::vector<std::string> namesake_data_files(const std::filesystem::path& model) {
  const std::string name = model.filename();
  return {name + ".data", name + "_data", model.stem().string() + ".data"};
}

}  // namespace onnxfix
