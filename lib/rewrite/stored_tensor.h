#pragma once

#include "rewrite/rewriter.h"

namespace onnxfix {

/// A tensor in the file, and where it stands: in an initializer, or in a node's attribute.
struct StoredTensor {
  LiteralRef literal;
  Value* weight = nullptr;
  Node* node = nullptr;
  std::string attribute;

  Place place() const { return weight ? Place(*weight) : Place(*node); }
  /// The value that it is, or that its node makes of it. May be null.
  Value* value() const { return weight ? weight : node->output(); }
  std::string name() const { return value() ? value()->name : label(*node); }
  /// Whether its external data is not there.
  bool is_missing() const { return literal->external && !literal->external->bytes; }
  void replace(Literal other) const;
};

std::vector<StoredTensor> stored_tensors(const Model& model);

/// Those whose external data is not there, by the location that they name.
std::map<std::string, std::vector<StoredTensor>> missing_tensors(const Model& model);

}  // namespace onnxfix
