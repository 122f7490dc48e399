#pragma once

#include "analysis/node_sizes.h"

namespace onnxfix {

/// Adds to a node's outputs the dims, and the elements of short integer lists, that follow from its inputs' sizes.
/// What the rules can't tell stays open.
void apply_size_rules(const NodeSizes& node);

/// The elements: arithmetic on shapes, such as Mul(Gather(Shape(x), 0), 2). Throws Error where it can't tell.
void compute_size_elements(const NodeSizes& node);

}  // namespace onnxfix
