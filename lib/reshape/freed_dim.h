#pragma once

#include "rewrite/pending_sizes.h"

namespace onnxfix {

/// Axes of the inputs that have had one fixed size so far, and are to vary together.
struct FreedDim {
  std::string name;
  std::vector<InputAxis> axes;
  int64_t old_size = 1;
  /// Set if the user wants this other fixed size. The model then has to work at these two sizes only.
  std::optional<int64_t> new_size;
  /// Whether it counts samples, which must not influence each other.
  bool is_batch = false;
};

/// The inputs that have one of the dims, each once.
std::vector<const Value*> inputs_with(std::span<const FreedDim> dims);

/// Whether an axis counts samples: by the name that it is to get, if any, or else by being the first of several.
bool counts_samples(const std::string& name, size_t axis, size_t rank);

}  // namespace onnxfix
