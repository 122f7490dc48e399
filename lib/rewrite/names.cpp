#include "rewrite/names.h"

#include "base/flat_map.h"

#include "ir/walk.h"

namespace onnxfix {

/// Each name that is taken, with the last number that was put after it.
struct FreshNames::Taken : FlatMap<std::string, size_t> {};

FreshNames::FreshNames(const Model& model) : model_(model) {}
FreshNames::~FreshNames() = default;

std::string FreshNames::operator()(const std::string& hint) {
  if (!taken_) {
    taken_ = std::make_unique<Taken>();
    taken_->reserve(model_.value_ids());
    for (const Graph* graph : all_graphs(model_)) {
      for (const auto& stray : graph->stray_annotations) taken_->try_emplace(stray.first);
    }
  }
  for (; values_seen_ < model_.value_ids(); ++values_seen_) taken_->try_emplace(model_.value(values_seen_).name);
  for (; nodes_seen_ < model_.node_ids(); ++nodes_seen_) taken_->try_emplace(model_.node(nodes_seen_).name);
  std::string name = hint;
  while (name.empty() || !taken_->try_emplace(name).second) name = fmt::format("{}_{}", hint, ++(*taken_)[hint]);
  return name;
}

}  // namespace onnxfix
