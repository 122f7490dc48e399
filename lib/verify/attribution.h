#pragma once

#include <unordered_map>
#include <unordered_set>

#include "verify/cone.h"
#include "verify/regions.h"

namespace onnxfix {

/// Tells from the fixes' footprints which of them made a region, and so what meaning it was declared to have.
class Attribution {
 public:
  Attribution(const Lineage& lineage, std::span<const Finding> findings);

  /// Sets the region's findings and meaning. `sink` is given if all that changed is which value a graph returns.
  void attribute(Region& region, const Cone& old_side, const Cone& new_side, const Node* sink) const;

 private:
  /// For the id of a node or a value, the findings whose fix edited it.
  using Editors = std::unordered_map<size_t, std::vector<size_t>>;

  std::vector<size_t> editors_of(const Cone& old_side, const Cone& new_side, const Node* sink) const;

  const Lineage& lineage_;
  std::span<const Finding> findings_;
  Editors node_editors_;
  Editors value_editors_;
  std::vector<size_t> opset_editors_;
  /// The values that got their meaning from a fix: by id, and for those that an earlier fix made, in the result.
  std::unordered_set<size_t> supplied_ids_;
  std::unordered_set<const Value*> supplied_in_result_;
};

}  // namespace onnxfix
