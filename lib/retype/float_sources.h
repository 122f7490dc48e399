#pragma once

// Where a float comes from. Rounding reaches a value only along these edges: not through a Shape, and not through
// an integer.

#include <unordered_set>

#include "analysis/analysis.h"

namespace onnxfix {

/// The float32 values that this one is directly computed from, also across the border of a subgraph.
std::vector<const Value*> float_sources(const Value& value, Analysis& analysis);

/// Some values, and all that they are computed from.
struct Upstream {
  std::unordered_set<const Value*> values;

  /// The walk enters only those sources that `includes` holds for, if it is given.
  Upstream(std::vector<const Value*> ends, Analysis& analysis, const std::function<bool(const Value&)>& includes = {});

  bool has_value(const Value* value) const { return values.contains(value); }
  bool has_node(const Node* node) const;
};

}  // namespace onnxfix
