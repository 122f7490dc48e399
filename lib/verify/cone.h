#pragma once

#include <functional>

#include "ir/model.h"

namespace onnxfix {

/// The nodes and values that some values are computed from, as far back as certain others.
struct Cone {
  /// With all that lies in their subgraphs and in the functions that they call.
  std::vector<const Node*> nodes;
  std::vector<const Value*> values;
  /// Where the walk stopped. These are not among `values`.
  std::vector<const Value*> starts;
};

/// Walks back from `ends` until `is_start` holds. It is asked about the ends too.
Cone cone_of(std::span<const Value* const> ends, const std::function<bool(const Value&)>& is_start);

}  // namespace onnxfix
