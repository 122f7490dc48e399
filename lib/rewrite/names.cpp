#include "rewrite/names.h"

#include "ir/walk.h"

namespace onnxfix {

std::string FreshNames::operator()(const std::string& hint) {
  if (values_seen_ == 0) {
    for (const Graph* graph : all_graphs(model_)) {
      for (const auto& stray : graph->stray_annotations) taken_.insert(stray.first);
    }
  }
  for (; values_seen_ < model_.value_ids(); ++values_seen_) taken_.insert(model_.value(values_seen_).name);
  for (; nodes_seen_ < model_.node_ids(); ++nodes_seen_) taken_.insert(model_.node(nodes_seen_).name);

  std::string name = hint;
  while (name.empty() || !taken_.insert(name).second) name = fmt::format("{}_{}", hint, ++last_suffix_[hint]);
  return name;
}

}  // namespace onnxfix
