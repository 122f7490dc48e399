#include "rewrite/type_search.h"

#include <ranges>
#include <unordered_set>

#include "analysis/claims.h"
#include "ir/walk.h"
#include "rewrite/extract.h"
#include "trial/trials.h"

namespace onnxfix {
namespace {

/// Only the rank, since sizes may differ from run to run.
Type ranked_like(Type type) {
  if (type.dims) type.dims = Dims(type.dims->size());
  return type;
}

/// Whether the elements of the model's inputs, and not only their shapes, have a say in the value.
bool follows_from_data(const Value& value) {
  std::vector<const Value*> queue{&value};
  std::unordered_set<const Node*> seen;
  for (size_t next = 0; next < queue.size(); ++next) {
    if (queue[next]->is_input() && queue[next]->graph().is_main() && !queue[next]->initializer()) return true;
    const Node* node = queue[next]->producer();
    if (node && !node->is_any_of({"Shape", "Size"}) && seen.insert(node).second)
      queue.append_range(dependencies(*node));
  }
  return false;
}

/// Runs a graph on made-up inputs, and collects the types of its outputs.
class TypeObserver {
 public:
  TypeObserver(const Graph& graph, const Trials& trials)
      : types(graph.outputs().size()), graph_(graph), trials_(trials) {
    for (const Node* node : nodes_within(graph.model().graph())) {
      if (node->is("If") && node->input(0) && follows_from_data(*node->input(0))) steered_by_data_.insert(node);
    }
  }

  /// For each output, without repeats.
  std::vector<std::vector<Type>> types;

  /// Made-up data may always lead into the same branch, so each is also forced.
  bool attempt(const TestInputs& inputs) {
    if (!run(inputs.feed, {})) return false;
    for (const bool condition : {true, false}) {
      std::map<const Node*, bool> conditions;
      for (const Node* node : steered_by_data_) conditions[node] = condition;
      if (!conditions.empty()) run(inputs.feed, conditions);
    }
    return true;
  }

 private:
  bool run(const Feed& feed, const std::map<const Node*, bool>& conditions) try {
    for (const auto [output, known] : std::views::zip(trials_.run(graph_, feed, conditions), types)) {
      const Type seen = output.is_tensor() ? ranked_like(type_of(output)) : Type{};
      if (!std::ranges::contains(known, seen)) known.push_back(seen);
    }
    return true;
  } catch (const Invalid&) {
    return false;
  }

  const Graph& graph_;
  const Trials& trials_;
  std::unordered_set<const Node*> steered_by_data_;
};

}  // namespace

Type TypeSearch::complete(const Value& value, Type declared) {
  const auto learn = [&](const Type& evidence) {
    if (evidence.is_complete() && !contradicts(declared, evidence)) declared = corrected(declared, evidence);
    return suffices_for_interface(declared);
  };
  if (learn(analysis_.type(value))) return declared;
  if (!trial_shapes_) trial_shapes_.emplace(model_);
  if (learn(ranked_like(trial_shapes_->type(value)))) return declared;
  if (learn(value.annotation.value_or(Annotation{}).type)) return declared;
  if (trials_ && observed(value).size() == 1) learn(observed(value).front());
  return declared;
}

bool TypeSearch::varies(const Value& value) const {
  return observed_ && observed_->contains(&value) && observed_->at(&value).size() > 1;
}

const std::vector<Type>& TypeSearch::observed(const Value& value) {
  if (observed_) return (*observed_)[&value];
  observed_.emplace();
  // What lies behind the values need not run.
  const std::unique_ptr<Model> part = extract(model_, {}, values_);
  TypeObserver observer(part->graph(), *trials_);
  try {
    Analysis analysis;
    try_test_inputs(part->graph(), analysis, {}, 2, std::bind_front(&TypeObserver::attempt, &observer));
    for (const auto [one, types] : std::views::zip(values_, observer.types)) (*observed_)[one] = types;
  } catch (const Error&) {
    observed_->clear();
  }
  return (*observed_)[&value];
}

}  // namespace onnxfix
