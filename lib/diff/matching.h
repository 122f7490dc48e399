#pragma once

// A diff of two graphs first has to know which nodes belong together. Names are poor evidence, since converters number
// values anew, so nodes are matched by hashes of what they compute (fingerprints.h).

#include <array>
#include <utility>
#include <vector>

#include "ir/model.h"

namespace onnxfix {

/// Which nodes and values of two models play the same part, judged by structure first and by names last.
/// Partners need not be equal: a poor match makes a diff longer, but never hides a change.
class Matching {
 public:
  /// Takes time that is close to linear.
  Matching(const Model& before, const Model& after);

  const Model& before;
  const Model& after;
  /// The graphs that correspond, outer ones first. One side is null if a graph was added or removed.
  std::vector<std::pair<const Graph*, const Graph*>> graphs;

  /// Its counterpart in the other model, or null.
  const Node* partner(const Node& node) const { return sides_[side(node.graph())].nodes[node.id()]; }
  const Value* partner(const Value& value) const { return sides_[side(value.graph())].values[value.id()]; }

 private:
  friend class Matcher;

  /// By id.
  struct Partners {
    std::vector<const Node*> nodes;
    std::vector<const Value*> values;
  };

  size_t side(const Graph& graph) const { return &graph.model() == &before ? 0 : 1; }

  std::array<Partners, 2> sides_;
};

}  // namespace onnxfix
