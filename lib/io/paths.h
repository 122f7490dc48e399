#pragma once

#include <algorithm>
#include <filesystem>

namespace onnxfix {

/// Absolute, with links resolved as far as the path exists. Empty if that fails, and then it lies within nothing.
inline std::filesystem::path real_path(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

/// As `real_path`, but a link at the very end stays: this is the name that writing to the path replaces.
inline std::filesystem::path real_name(const std::filesystem::path& path) {
  return real_path(std::filesystem::absolute(path).parent_path()) / path.filename();
}

inline bool same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

/// Whether any part of a relative path begins with a dot, as in `.ssh/id` but not in `./weights`.
inline bool is_hidden(const std::filesystem::path& relative) {
  return std::ranges::any_of(relative, [](const auto& part) { return part.native().starts_with('.') && part != "."; });
}

inline bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace onnxfix
