#pragma once

#include <string>
#include <vector>

#include "zoo/batch.h"

namespace onnxfix {

/// The files that a batch's inputs stand for, of all shards.
struct Tree {
  struct File {
    std::string path;
    /// From the input folder, or as the user named it.
    std::string relative;
    /// Why it can't be used, if the walk has shown that already.
    std::string error;
  };

  /// In the order of their paths. A folder that can't be listed is among them.
  std::vector<File> models;
  /// The other files, if they are to be copied.
  std::vector<File> rest;
  /// What was passed over, where the user might not expect it.
  Strings notes;
};

/// Throws UsageError if there is no model, unless some were left out on purpose.
Tree find_files(const Batch& batch);

}  // namespace onnxfix
