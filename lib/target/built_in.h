#pragma once

#include <string>
#include <string_view>

#include "ir/tensor.h"

namespace onnxfix {

/// One of the files in targets/, which the build embeds.
struct BuiltInTarget {
  /// For messages: "onnxruntime 1.16".
  std::string name;
  std::string_view text;
};

/// From "NAME" or "NAME@VERSION". A version without a file gets the nearest older one. Throws UsageError.
BuiltInTarget find_built_in(std::string_view name_and_version);

/// The versions of a target that have a file, oldest first: "1.11", "1.12"...
Strings target_versions(std::string_view name);

}  // namespace onnxfix
