#pragma once

#include <map>
#include <string>

#include "ir/literal.h"

namespace onnxfix {

/// Fills new external data files, one tensor after another.
class DataLayout {
 public:
  /// The same tensor, stored at the end of that file. It must be dense, numeric and not empty.
  LiteralRef append(const Literal& literal, const std::string& location);

 private:
  std::map<std::string, size_t> ends_;
};

}  // namespace onnxfix
