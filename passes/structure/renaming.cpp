#include "renaming.h"

namespace onnxfix {
namespace {

/// `outer` holds the names that are in scope where the graph runs, and is the same again afterwards.
void find_shadowing(const Graph& graph, std::unordered_set<std::string>& outer,
                    const std::function<void(Value&)>& visit) {
  if (!graph.owner() && !graph.may_have_subgraphs()) return;
  const std::vector<Value*> values = defined_values(graph);
  for (Value* value : values) {
    if (outer.contains(value->name)) visit(*value);
  }
  Strings own;
  const auto define = [&](const Value* value) {
    if (value && outer.insert(value->name).second) own.push_back(value->name);
  };
  for (const Value* value : values) define(value->producer() ? nullptr : value);
  for (const Node& node : graph.nodes()) {
    for (const Graph* subgraph : node.subgraphs()) find_shadowing(*subgraph, outer, visit);
    std::ranges::for_each(node.outputs(), define);
  }
  for (const std::string& name : own) outer.erase(name);
}

}  // namespace

void rename_apart(Value& value, Rewriter& rewriter, bool with_annotations) {
  const std::string old = std::exchange(value.name, rewriter.fresh_name(value.name));
  if (!with_annotations) return;
  rename_in_quantization_annotations(value.graph(), old, value.name);
  for (auto& stray : value.graph().stray_annotations) {
    if (stray.first == old) stray.first = value.name;
  }
}

void for_each_shadowing(const Model& model, const std::function<void(Value&)>& visit) {
  std::unordered_set<std::string> in_scope;
  find_shadowing(model.graph(), in_scope, visit);
  for (const Function* function : model.functions()) find_shadowing(*function->body, in_scope, visit);
}

}  // namespace onnxfix
