#pragma once

#include <cstdint>
#include <string_view>

namespace onnxfix {

/// One of several parts of a zoo. A file's part follows from its path alone, so it stays when others come and go.
struct Shard {
  /// From 1.
  uint64_t number = 1;
  uint64_t count = 1;

  /// From "K/N". Throws UsageError.
  static Shard parse(std::string_view text);
  bool holds(std::string_view relative_path) const;
};

}  // namespace onnxfix
