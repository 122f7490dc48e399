#pragma once

// Finds the nodes and weights that repeat an earlier one, without comparing each with each.

#include <unordered_map>

#include "ir/model.h"

namespace onnxfix {

class NodeTwins {
 public:
  /// An earlier node with the same op, attributes and inputs, that gives all the results that this one gives.
  /// If there is none, this node is remembered.
  Node* find_or_add(Node& node);

 private:
  std::unordered_multimap<size_t, Node*> by_hash_;
};

class WeightTwins {
 public:
  /// An earlier initializer with the same content that this one's graph can read. If there is none, this one is
  /// remembered. A weight is only read in full once its type, shape and first bytes are those of another.
  Value* find_or_add(Value& weight);

 private:
  /// For each beginning, the first weight that had it. Null once that has moved on to `by_content_`.
  std::unordered_map<size_t, Value*> by_beginning_;
  std::unordered_multimap<size_t, Value*> by_content_;
};

}  // namespace onnxfix
