#include "rewrite/extract.h"

#include <unordered_set>

#include "analysis/analysis.h"
#include "ir/clone.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

/// What the model's interface says of the value, or else what can be inferred.
Annotation declaration_of(const Value& value, Analysis& analysis) {
  const Graph& graph = value.graph();
  if (value.is_input() && value.annotation) return *value.annotation;
  const auto output = std::ranges::find(graph.outputs(), &value);
  if (output != graph.outputs().end()) return graph.output_annotation(output - graph.outputs().begin());
  const Type& inferred = analysis.type(value);
  const bool annotation_says_more = !inferred.dims && value.annotation && value.annotation->type.dims;
  return annotation_says_more ? *value.annotation : Annotation{inferred};
}

/// Takes away the value's definition, so that it can become an input.
void detach(Value& value) {
  value.set_initializer(nullptr);
  if (Node* node = value.producer()) {
    // The node may be needed for its other outputs, and then this one needs a name of its own.
    node->set_output(value.index(), &value.graph().new_value(fmt::format("{}_unused_{}", value.name, value.id())));
  }
}

void erase_unneeded_nodes(Graph& graph) {
  std::unordered_set<const Node*> needed;
  std::vector<Value*> queue(std::from_range, graph.outputs());
  for (size_t next = 0; next < queue.size(); ++next) {
    const Node* node = queue[next]->producer();
    if (node && needed.insert(node).second) queue.append_range(dependencies(*node));
  }
  for (Node& node : graph.nodes()) {
    if (!needed.contains(&node)) node.erase();
  }
  for (Value* weight : graph.initializers()) {
    if (weight->uses().empty()) weight->set_initializer(nullptr);
  }
}

void erase_uncalled_functions(Model& model) {
  std::unordered_set<const Function*> called;
  std::vector<Node*> queue = nodes_within(model.graph());
  for (size_t next = 0; next < queue.size(); ++next) {
    const Function* function = model.find_function(queue[next]->op());
    if (function && called.insert(function).second) queue.append_range(nodes_within(*function->body));
  }
  for (const Function* function : std::vector(model.functions())) {
    if (!called.contains(function)) model.erase_function(*function);
  }
}

}  // namespace

void cut_out(Model& model, std::span<const Value* const> inputs, std::span<const Value* const> outputs) {
  for (const auto values : {inputs, outputs}) {
    for (const Value* value : values) {
      if (&value->graph() != &model.graph()) throw UsageError("'{}' is no value of the main graph", value->name);
    }
  }
  Analysis analysis;
  Graph& graph = model.graph();
  std::unordered_map<const Value*, Annotation> declarations;
  for (const auto values : {inputs, outputs}) {
    for (const Value* value : values) declarations[value] = declaration_of(*value, analysis);
  }

  std::vector<Value*> new_inputs;
  for (const Value* input : inputs) {
    Value& value = model.value(input->id());
    if (std::ranges::contains(new_inputs, &value)) continue;
    value.annotation = declarations.at(input);
    detach(value);
    new_inputs.push_back(&value);
  }
  while (!graph.outputs().empty()) graph.erase_output(graph.outputs().size() - 1);
  for (const Value* output : outputs) graph.add_output(model.value(output->id()), declarations.at(output));

  erase_unneeded_nodes(graph);
  erase_uncalled_functions(model);
  for (Value* input : graph.inputs()) {
    if (!input->uses().empty() && !std::ranges::contains(new_inputs, input)) new_inputs.push_back(input);
  }
  graph.set_inputs(new_inputs);
  graph.stray_annotations.clear();
}

std::unique_ptr<Model> extract(const Model& model, std::span<const Value* const> inputs,
                               std::span<const Value* const> outputs) {
  std::unique_ptr<Model> part = clone(model);
  const auto twins = [&](std::span<const Value* const> values) {
    std::vector<const Value*> found;
    for (const Value* value : values) found.push_back(&part->value(value->id()));
    return found;
  };
  cut_out(*part, twins(inputs), twins(outputs));
  return part;
}

}  // namespace onnxfix
