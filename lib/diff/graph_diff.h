#pragma once

#include "diff/diff.h"
#include "diff/matching.h"

namespace onnxfix {

/// The changes of header, interface, nodes, annotations and weights. It runs nothing.
Diff graph_diff(const Matching& matching);

}  // namespace onnxfix
