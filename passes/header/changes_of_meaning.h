#pragma once

// Some ops came to mean something else while they kept their form, as Softmax did at opset 13. Where the opset of a
// model is in doubt, so is the meaning of such a node.

#include "imports.h"

namespace onnxfix {

/// The opsets that the nodes fit best, in order. Of these, only those that the file's IR version knew, if there are
/// any.
Ints fitting_opsets(const Nodes& nodes, const std::string& domain, const Model& model);

struct Ambiguity {
  const Node* node;
  /// The nearest of the rival opsets at which it means something else.
  int64_t rival;
};

/// A node of the default domain that is valid at `opset` and at one of the `rivals`, and computes other values there.
/// `opsets` are the nodes' imports, which are borrowed to infer ranks at the newest rival.
std::optional<Ambiguity> find_ambiguity(const Nodes& nodes, int64_t opset, const Ints& rivals, Opsets& opsets);

/// Of opsets in order, the one that is nearest to `opset`.
int64_t nearest_opset(const Ints& opsets, int64_t opset);

}  // namespace onnxfix
