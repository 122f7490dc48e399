#pragma once

// A region that runs alone gets made-up shapes, and some of those can't occur in the model:
//
//   k = Concat(past, new)      The length of k is that of past and new together. A rewrite may rely on that, so a
//                              difference on a k of another length says nothing against it.

#include "analysis/symbolic_sizes.h"
#include "exec/executor.h"
#include "verify/lineage.h"

namespace onnxfix {

class PossibleSizes {
 public:
  explicit PossibleSizes(const Lineage& lineage) : lineage_(lineage) {}

  /// Whether these values of the result can have such shapes, and hold such sizes, in one run of the model.
  /// The first call analyses the model, so ask only once a difference has shown.
  bool can_occur(const Bindings& given);

 private:
  const Lineage& lineage_;
  std::optional<SymbolicSizes> sizes_;
};

}  // namespace onnxfix
