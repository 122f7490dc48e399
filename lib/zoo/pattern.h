#pragma once

// Path patterns, much as in .gitignore. `*`, `?` and `[a-z]` match within one name, and `**` any number of folders.
// A pattern without a slash matches a name at any depth. One that matches a folder matches all that is in it.

#include <filesystem>
#include <string>

namespace onnxfix {

/// A relative pattern starts at `base`, which is a real path.
bool matches(const std::string& pattern, const std::filesystem::path& path, const std::filesystem::path& base);

/// Whether it has a slash other than at its end, so that it matters where it starts.
bool is_anchored(const std::string& pattern);

/// A pattern that means from anywhere what this one means from `base`.
std::string anchored_at(const std::string& pattern, const std::filesystem::path& base);

}  // namespace onnxfix
