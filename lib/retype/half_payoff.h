#pragma once

#include "analysis/analysis.h"
#include "retype/half_choice.h"

namespace onnxfix {

/// Nodes that hand float16 to one another form a group, with Casts around it. A group pays for those only if it has
/// real work, such as a MatMul, or reads a large weight. This takes the other groups out of the choice.
void keep_what_saves_nothing(Analysis& analysis, HalfChoice& choice);

}  // namespace onnxfix
