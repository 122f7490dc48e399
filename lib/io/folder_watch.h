#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "base/descriptor.h"

namespace onnxfix {

/// Learns from the kernel which entries of a folder change, so that nobody has to look at all of them again.
class FolderWatch {
 public:
  explicit FolderWatch(const std::filesystem::path& folder);

  /// The names of those that changed since the last call. Nothing if the kernel can't tell, as on a network file
  /// system. The watch is then of no further use.
  std::optional<std::set<std::string>> changes();

 private:
  Descriptor events_;
};

}  // namespace onnxfix
