#pragma once

#include "legalize/lowering.h"

namespace onnxfix {

/// Ends a finding about a node that isn't standard, with a fix that lowers it or else with the reason why there is
/// none. If the lowering takes ops or types of a later opset, the fix first converts the model to the earliest that
/// will do.
void fix_by_lowering(Report report, Node& node, Rewriter& rewriter, const Drawing& draw = draw_lowering);

}  // namespace onnxfix
