#pragma once

#include <vector>

#include "ir/model.h"

namespace onnxfix {

/// Items that are numbered from 0, and for each the items that it needs.
struct Dependencies {
  std::vector<std::vector<size_t>> needs;

  /// The groups of items that all need each other, each after those that it needs and otherwise in their own order.
  std::vector<std::vector<size_t>> components() const;
  /// For each component that has one, a shortest cycle through its first item. Each item needs the next.
  std::vector<std::vector<size_t>> cycles() const;
};

/// A graph's nodes in file order. What a subgraph reads, its node needs.
struct NodeDependencies : Dependencies {
  explicit NodeDependencies(const Graph& graph);

  std::vector<Node*> nodes;
};

/// Whether each node comes after all that it needs.
bool is_sorted(const Graph& graph);

}  // namespace onnxfix
