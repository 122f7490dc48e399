#pragma once

#include <map>
#include <set>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// Shape inference can't read external tensors, and shapes, axes and bounds are smaller than this.
constexpr size_t smallest_external = 1024;

/// Fills new external data files, one tensor after another.
class DataLayout {
 public:
  /// The same tensor, stored at the end of that file. It must be dense, numeric and not empty.
  LiteralRef append(const Literal& literal, const std::string& location);

 private:
  std::map<std::string, size_t> ends_;
};

/// For each data file of a model, the offset of each tensor and where its bytes are now.
using DataFileContents = std::map<std::string, std::set<std::pair<std::string, const char*>>>;

DataFileContents data_file_contents(const Model& model);

/// Lays out anew each data file that has lost or gained a tensor. The others stay as they are, byte for byte.
void pack_changed_data_files(Model& model, const DataFileContents& before);

}  // namespace onnxfix
