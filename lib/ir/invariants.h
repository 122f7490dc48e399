#pragma once

#include <map>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// What holds in a sound model. A broken file may break all but the first, but no edit may break one that held.
enum class Invariant : uint8_t {
  /// Uses, producers, graphs and owners agree with each other, and stay within one model.
  linked,
  /// Every value that is read has a definition.
  defined,
  /// A node reads only values of its own graph, or of one around it.
  in_scope,
  /// A node comes after the nodes whose results it reads.
  ordered,
};

/// For each invariant that doesn't hold, one place where it doesn't. It takes a walk through the whole model.
std::map<Invariant, std::string> broken_invariants(const Model& model);

}  // namespace onnxfix
