#pragma once

#include <cstdint>
#include <vector>

#include "ir/model.h"

namespace onnxfix {

using Hash = uint64_t;

Hash mix(Hash a, Hash b);
Hash hash_of(std::string_view text);

/// Hashes of a model's nodes that depend on neither names nor order. They only sample large weights.
class Fingerprints {
 public:
  struct OfNode {
    Hash op = 0;
    /// With its attributes and weights.
    Hash local = 0;
    /// With all that it is computed from.
    Hash upstream = 0;
    /// With all that is computed from it.
    Hash downstream = 0;
  };

  explicit Fingerprints(const Model& model);

  const OfNode& operator[](const Node& node) const { return nodes_[node.id()]; }
  /// Of a weight's content, or of how a value is computed.
  Hash operator[](const Value& value) const { return sources_[value.id()]; }

 private:
  void add(const Graph& graph);

  std::vector<OfNode> nodes_;
  std::vector<Hash> sources_;
  std::vector<Hash> readers_;
  std::vector<bool> visited_;
};

}  // namespace onnxfix
