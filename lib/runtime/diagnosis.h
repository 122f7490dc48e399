#pragma once

#include "legalize/spellings.h"
#include "runtime/examiner.h"

namespace onnxfix {

/// A node that the runtime gets wrong.
struct Culprit {
  size_t node_id = 0;
  Fault fault;
  /// One that the runtime gets right. Null if none was found.
  const Spelling* cure = nullptr;
  /// Set if the node is fine by itself: the first of the nodes together with which it goes wrong.
  std::optional<size_t> partner_id;
};

struct Diagnosis {
  /// Absent if the model works.
  std::optional<Fault> of_whole;
  std::vector<Culprit> culprits;

  bool has_cure() const { return std::ranges::any_of(culprits, &Culprit::cure); }
};

}  // namespace onnxfix
