#include "ir/walk.h"

#include <unordered_set>

namespace onnxfix {
namespace {

using LiteralRewrite = std::function<LiteralRef(const Literal&, const std::string&)>;

/// Returns whether it changed the literal.
bool rewrite(LiteralRef& literal, const std::string& owner, const LiteralRewrite& visit) {
  LiteralRef result = visit(*literal, owner);
  const Literal& current = result ? *result : *literal;
  if (LiteralRef indices = current.sparse ? current.sparse->indices : nullptr;
      indices && rewrite(indices, owner, visit)) {
    auto copy = std::make_shared<Literal>(current);
    copy->sparse->indices = std::move(indices);
    result = std::move(copy);
  }
  if (result) literal = result;
  return result != nullptr;
}

/// Returns the new attributes if it changed any.
std::optional<Attributes> rewrite(const Attributes& attributes, const std::string& owner, const LiteralRewrite& visit) {
  std::optional<Attributes> result;
  for (const Attribute& attribute : attributes) {
    using Many = std::vector<LiteralRef>;
    if (!std::holds_alternative<LiteralRef>(attribute.value) && !std::holds_alternative<Many>(attribute.value))
      continue;
    Attribute copy = attribute;
    auto* one = std::get_if<LiteralRef>(&copy.value);
    bool changed = false;
    for (LiteralRef& literal : one ? std::span(one, 1) : std::span(std::get<Many>(copy.value))) {
      changed |= rewrite(literal, owner, visit);
    }
    if (changed) (result ? *result : result.emplace(attributes)).set(std::move(copy));
  }
  return result;
}

}  // namespace

std::vector<Graph*> graphs_within(Graph& graph) {
  std::vector<Graph*> graphs{&graph};
  for (size_t i = 0; i < graphs.size(); ++i) {
    if (!graphs[i]->may_have_subgraphs()) continue;
    for (const Node& node : graphs[i]->nodes()) graphs.append_range(node.subgraphs());
  }
  return graphs;
}

std::vector<Graph*> all_graphs(const Model& model) {
  std::vector<Graph*> graphs = graphs_within(model.graph());
  for (const Function* function : model.functions()) graphs.append_range(graphs_within(*function->body));
  return graphs;
}

std::vector<Node*> nodes_within(Graph& graph) {
  std::vector<Node*> all;
  for (Node& node : graph.nodes()) {
    all.push_back(&node);
    for (Graph* subgraph : node.subgraphs()) all.append_range(nodes_within(*subgraph));
  }
  return all;
}

std::vector<Value*> dependencies(const Node& node) {
  std::vector<Value*> values;
  std::ranges::copy_if(node.inputs(), std::back_inserter(values), [](const Value* input) { return input; });
  for (Graph* subgraph : node.subgraphs()) {
    std::unordered_set<const Value*> seen;
    const auto capture = [&](const Node& reader) {
      for (Value* value : reader.inputs()) {
        if (value && !subgraph->encloses(value->graph()) && seen.insert(value).second) values.push_back(value);
      }
    };
    for (const Graph* inner : graphs_within(*subgraph)) {
      std::ranges::for_each(inner->nodes(), capture);
      capture(inner->sink());
    }
  }
  return values;
}

std::vector<Value*> defined_values(const Graph& graph) {
  std::vector<Value*> values(std::from_range, graph.inputs());
  std::ranges::remove_copy_if(graph.initializers(), std::back_inserter(values), &Value::is_input);
  for (const Node& node : graph.nodes()) std::ranges::remove_copy(node.outputs(), std::back_inserter(values), nullptr);
  return values;
}

std::vector<Value*> required_inputs(const Graph& graph) {
  std::unordered_set<std::string_view> seen;
  for (const Value* weight : graph.initializers()) seen.insert(weight->name);
  std::vector<Value*> inputs;
  for (Value* input : graph.inputs()) {
    if (seen.insert(input->name).second) inputs.push_back(input);
  }
  return inputs;
}

void rewrite_literals(Model& model, const LiteralRewrite& visit) {
  for (const Graph* graph : all_graphs(model)) {
    for (Value* weight : graph->initializers()) {
      if (LiteralRef literal = weight->initializer(); rewrite(literal, weight->name, visit)) {
        weight->set_initializer(std::move(literal));
      }
    }
    for (Node& node : graph->nodes()) {
      if (node.attributes().size() == 0) continue;
      if (auto attributes = rewrite(node.attributes(), label(node), visit)) node.set_attributes(*std::move(attributes));
    }
  }
  for (Function* function : model.functions()) {
    if (auto defaults = rewrite(function->defaults, function->name.type, visit)) function->defaults = *defaults;
  }
}

void for_each_literal(const Model& model, const std::function<void(const Literal&, const std::string&)>& visit) {
  // Nothing is stored, since the visitor returns null.
  rewrite_literals(const_cast<Model&>(model), [&](const Literal& literal, const std::string& owner) {
    visit(literal, owner);
    return LiteralRef{};
  });
}

std::string label(const Node& node) {
  if (&node == &node.graph().sink()) return "outputs";
  if (!node.name.empty()) return node.name;
  return fmt::format("{}({})", node.op().type, node.output() ? node.output()->name : "");
}

std::string location(const Graph& graph) {
  const Node* owner = graph.owner();
  if (!owner) return graph.function() ? format_as(graph.function()->name) : "main";
  for (const Attribute& attribute : owner->attributes()) {
    if (value_as<Graph*>(attribute.value) == &graph) return location(*owner) + "/" + attribute.name;
  }
  return location(*owner) + "/" + graph.name;
}

std::string location(const Node& node) { return location(node.graph()) + "/" + label(node); }

std::string location(const Value& value) {
  return value.producer() ? location(*value.producer()) : location(value.graph()) + "/" + value.name;
}

}  // namespace onnxfix
