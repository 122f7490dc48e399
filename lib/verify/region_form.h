#pragma once

#include <string>

#include "analysis/analysis.h"
#include "verify/regions.h"

namespace onnxfix {
/// A key that is the same for regions which differ only in their weights and sizes, as those in the twelve layers of a
/// transformer do. It has the ops of both sides, their attributes and small constants, and the element types, ranks and
/// dynamic axes of the starts. `analysis` is that of the edited model.
std::string form_of(const Region& region, const Lineage& lineage, Analysis& analysis);

}  // namespace onnxfix
