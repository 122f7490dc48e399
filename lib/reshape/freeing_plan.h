#pragma once

// How each kind of node comes to follow a freed axis. Each `plan_` function adds the edits or the blocker for one node,
// and tells the grown inference what shape the node will then give. It returns false if it has nothing to say, and then
// the node must work at the new size as it is.

#include "reshape/two_sizes.h"

namespace onnxfix {

/// A node that works at the old size only.
struct Blocker {
  const Node* node;
  std::string reason;
};

struct FreeingPlan {
  TwoSizes sizes;
  /// Whether the axis counts samples, which must not influence each other.
  bool is_batch;

  std::vector<SizeEdit> edits;
  std::vector<Blocker> blockers;
  /// For an axis that merges the freed one with others, by its grown size: the product of those before the freed one.
  /// [heads, batch, 64] reshaped to [heads*batch, 64] gives the entry {heads*batch, heads}.
  std::map<int64_t, int64_t> outer_factors;
};

/// Reshape(x, [1, 12, 64]) becomes Reshape(x, [0, 12, 64]).
bool plan_reshape(Node& node, FreeingPlan& plan);

/// For an operand that lists the result's sizes, where the data has the axis already: Expand(x, [1, 8, 4]) becomes
/// Expand(x, [Shape(x)[0], 8, 4]).
bool plan_size_list(Node& node, size_t operand, FreeingPlan& plan);

/// An exporter writes x[:n] with the traced n. If that took the whole axis, it becomes x[:].
bool plan_slice(Node& node, FreeingPlan& plan);

/// For operands that were made for the old size, such as a class token or a zero state: they are expanded.
bool plan_fixed_operands(Node& node, FreeingPlan& plan);

}  // namespace onnxfix
