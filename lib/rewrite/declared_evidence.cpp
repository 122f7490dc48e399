#include "rewrite/declared_evidence.h"

#include <algorithm>

#include "analysis/claims.h"

namespace onnxfix {
namespace {

/// Another float type is no objection, since a Cast can honour it.
std::optional<std::string> objection_to(const Value& value, Type declared, Analysis& analysis) {
  const Type& known = analysis.type(value);
  const std::string reason = fmt::format("'{}' is {}, but it is declared as {}", value.name, known, declared);
  if (is_float(declared.element) && is_float(known.element)) declared.element = known.element;
  return contradicts(declared, known) ? std::optional(reason) : std::nullopt;
}

/// A fix that only finds a weight's numbers has no say in types and shapes.
std::vector<const Value*> computed_by(const Finding& fix, const Model& model) {
  std::vector<const Value*> values;
  for (const size_t id : fix.footprint.supplied) {
    if (!model.value(id).initializer()) values.push_back(&model.value(id).latest());
  }
  return values;
}

/// Adds what depends on the queue's values to `reached`, and doesn't look beyond what is there already.
void spread(std::vector<const Value*> queue, std::unordered_set<const Value*>& reached) {
  std::unordered_set<const Node*> entered;
  while (!queue.empty()) {
    const Value* next = queue.back();
    queue.pop_back();
    if (!reached.insert(next).second) continue;
    for (const Use& use : next->uses()) {
      const Node* reader = use.is_graph_output() ? use.node->graph().owner() : use.node;
      if (!reader || !entered.insert(reader).second) continue;
      std::ranges::remove_copy(reader->outputs(), std::back_inserter(queue), nullptr);
      for (const Graph* subgraph : reader->subgraphs()) queue.append_range(subgraph->inputs());
    }
  }
}

}  // namespace

std::unordered_set<const Value*> values_downstream(std::vector<const Value*> queue) {
  std::unordered_set<const Value*> reached;
  spread(std::move(queue), reached);
  return reached;
}

DeclaredEvidence::DeclaredEvidence(const Model& model) {
  Graph& graph = model.graph();
  for (size_t i = 0; i < graph.outputs().size(); ++i)
    outputs_[graph.outputs()[i]->name] = graph.output_annotation(i).type;
}

std::vector<Objection> DeclaredEvidence::objections(std::span<const Finding* const> fixes, const Model& model,
                                                    Analysis& analysis) const {
  std::vector<Objection> found;
  std::vector<Objection> unexplained;
  for (const Value* output : model.graph().outputs()) {
    const auto declared = outputs_.find(output->name);
    if (declared == outputs_.end()) continue;
    if (const auto reason = objection_to(*output, declared->second, analysis))
      unexplained.push_back({0, output, *reason});
  }

  std::unordered_set<const Value*> reached;
  for (size_t fix = fixes.size(); fix-- > 0;) {
    const std::vector<const Value*> values = computed_by(*fixes[fix], model);
    for (const Value* value : values) {
      // An import gives every node its meaning, and an empty shape is often written for "unknown".
      if (fixes[fix]->footprint.changes_opsets || !value->annotation || value->annotation->type.rank() == 0) continue;
      if (!value->producer() || value->is_output()) continue;
      if (const auto reason = objection_to(*value, value->annotation->type, analysis))
        found.push_back({fix, value, *reason});
    }
    if (unexplained.empty()) continue;
    spread(values, reached);
    std::erase_if(unexplained, [&](const Objection& objection) {
      if (reached.contains(objection.value)) found.push_back({fix, objection.value, objection.reason});
      return reached.contains(objection.value);
    });
  }
  return found;
}

}  // namespace onnxfix
