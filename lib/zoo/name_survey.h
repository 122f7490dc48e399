#pragma once

#include "zoo/tree.h"

namespace onnxfix {

/// Throws UsageError if --set-dim or an edit of the interface gives a name that none of the models to which it applies
/// has. Those of other shards count too, but are read only if they are needed.
void require_names_in_some_model(const Batch& batch, const Tree& tree);

}  // namespace onnxfix
