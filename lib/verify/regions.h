#pragma once

#include <functional>
#include <span>
#include <vector>

#include "rewrite/finding.h"
#include "verify/lineage.h"

namespace onnxfix {

/// A value of the original, and the value of the result that stands for it.
struct ValuePair {
  const Value* original;
  const Value* result;
  /// Set if a conversion has changed the element type: the type in the original.
  DataType original_type = DataType::undefined;
};

/// A place where the two models differ. If every region gives the same ends from the same starts, the models
/// compute the same, since all that lies between regions is identical.
struct Region {
  /// The graph of the result in which it runs.
  const Graph* graph;
  /// What the original's side reads.
  std::vector<ValuePair> starts;
  std::vector<ValuePair> ends;
  /// The nodes that only the result has, and what they read.
  std::vector<const Node*> new_nodes;
  std::vector<const Value*> new_starts;

  /// The findings that edited it.
  std::vector<size_t> findings;
  /// `supplied` if one of them declared that for a value in it, and `converted` if one of them is.
  Meaning meaning = Meaning::preserved;
};

/// Compares the two models' structure, trusting neither the rules nor the writer.
/// `original_type` gives the element type that a value of the original had, if it has another in the result.
std::vector<Region> find_regions(const Lineage& lineage, std::span<const Finding> findings,
                                 const std::function<DataType(const Value&, const Value&)>& original_type);

}  // namespace onnxfix
