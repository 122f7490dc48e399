#pragma once

// Finds where two models differ by comparing their structure, so that an edit which no rule reported is found too.
//
//   original:  a = Relu(x)    b = Softsign(a)                    y = Neg(b)
//   result:    a = Relu(x)    b = Div(a, Add(Abs(a), 1))         y = Neg(b)
//
// Relu and Neg are the same nodes on the same values. What is left is one region, which starts at a and ends at b.

#include <functional>
#include <span>
#include <vector>

#include "ir/datum.h"
#include "rewrite/finding.h"
#include "verify/lineage.h"

namespace onnxfix {

/// A value of the original, and the value of the result that stands for it.
struct ValuePair {
  const Value* original;
  const Value* result;
  /// Set if a conversion has changed the element type: the type in the original.
  DataType original_type = DataType::undefined;

  /// The result's data in the original's type.
  Datum as_original(const Datum& datum) const;
};

/// A place where the two models differ. If every region gives the same ends from the same starts, the models
/// compute the same, since all that lies between regions is identical.
struct Region {
  /// The graph of the result in which it runs.
  const Graph* graph;
  /// What the original's side reads.
  std::vector<ValuePair> starts;
  std::vector<ValuePair> ends;
  /// The nodes of the original between the starts and the ends.
  std::vector<const Node*> old_nodes;
  /// The nodes that only the result has, and what they read.
  std::vector<const Node*> new_nodes;
  std::vector<const Value*> new_starts;

  /// The findings that edited it.
  std::vector<size_t> findings;
  /// `supplied` if one of them declared that for a value in it, and `converted` if one of them is.
  Meaning meaning = Meaning::preserved;
};

/// The element type that a value of the original had, if its counterpart has another. Otherwise `undefined`.
using OriginalType = std::function<DataType(const Value& original, const Value& result)>;

std::vector<Region> find_regions(const Lineage& lineage, std::span<const Finding> findings,
                                 const OriginalType& original_type);

}  // namespace onnxfix
