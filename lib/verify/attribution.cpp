#include "verify/attribution.h"

#include <set>

namespace onnxfix {

Attribution::Attribution(const Lineage& lineage, std::span<const Finding> findings)
    : lineage_(lineage), findings_(findings) {
  for (size_t index = 0; index < findings.size(); ++index) {
    const Footprint& footprint = findings[index].footprint;
    for (const size_t id : footprint.nodes) node_editors_[id].push_back(index);
    for (const size_t id : footprint.values) value_editors_[id].push_back(index);
    for (const size_t id : footprint.supplied) {
      supplied_ids_.insert(id);
      value_editors_[id].push_back(index);
      if (id >= lineage.original.value_ids()) supplied_in_result_.insert(lineage.in_result(lineage.edited.value(id)));
    }
    if (footprint.changes_opsets) opset_editors_.push_back(index);
  }
}

std::vector<size_t> Attribution::editors_of(const Cone& old_side, const Cone& new_side, const Node* sink) const {
  std::set<size_t> found;
  const auto collect = [&](const Editors& editors, size_t id) {
    if (const auto entry = editors.find(id); entry != editors.end()) found.insert_range(entry->second);
  };
  for (const Node* node : old_side.nodes) collect(node_editors_, node->id());
  for (const Node* node : new_side.nodes) collect(node_editors_, lineage_.in_edited(*node).id());
  for (const Value* value : old_side.values) collect(value_editors_, value->id());
  if (found.empty() && sink) collect(node_editors_, sink->id());
  // A node that nobody touched can only have changed its meaning through its opset.
  return found.empty() ? opset_editors_ : std::vector(std::from_range, found);
}

void Attribution::attribute(Region& region, const Cone& old_side, const Cone& new_side, const Node* sink) const {
  region.findings = editors_of(old_side, new_side, sink);

  const auto was_supplied = [&](const Value* value) { return supplied_ids_.contains(value->id()); };
  const auto is_supplied = [&](const Value* value) { return supplied_in_result_.contains(value); };
  const auto converts = [&](size_t index) { return findings_[index].meaning == Meaning::converted; };
  if ((sink && was_supplied(region.ends.front().original)) || std::ranges::any_of(old_side.values, was_supplied) ||
      std::ranges::any_of(new_side.values, is_supplied)) {
    region.meaning = Meaning::supplied;
  } else if (std::ranges::any_of(region.findings, converts)) {
    region.meaning = Meaning::converted;
  }
}

}  // namespace onnxfix
