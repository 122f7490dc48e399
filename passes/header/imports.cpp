#include "imports.h"

#include "legalize/forms.h"

namespace onnxfix {

Opsets& imports_of(const Graph& root) { return root.function() ? root.function()->opsets : root.model().opsets; }

std::map<std::string, Nodes> nodes_by_domain(Graph& root) {
  std::map<std::string, Nodes> nodes;
  for (const Graph* graph : graphs_within(root)) {
    for (const Node& node : graph->nodes()) nodes[std::string(canonical_domain(node.op().domain))].push_back(&node);
  }
  return nodes;
}

size_t count_misfits(const Nodes& nodes, int64_t opset) {
  return static_cast<size_t>(std::ranges::count_if(nodes, [&](const Node* node) {
    const Schema* schema = find_schema(node->op(), opset);
    return schema ? schema->deprecated || form_misfit(*schema, *node) : !schema_versions(node->op()).empty();
  }));
}

void supply_meaning(const Nodes& nodes, int64_t opset, Rewriter& rewriter) {
  for (const Node* node : nodes) {
    const auto current = execution_opset(*node);
    if (current && find_schema(node->op(), *current) == find_schema(node->op(), opset)) continue;
    for (const Value* output : node->outputs()) {
      if (output) rewriter.supply(*output);
    }
  }
}

std::string domain_phrase(std::string_view domain) {
  return domain.empty() ? "the default domain" : fmt::format("the domain '{}'", domain);
}

std::vector<OpsetImport> droppable_imports(const Model& model, const Rewriter& rewriter) {
  std::unordered_set<std::string_view> used{""};
  for (const Graph* graph : all_graphs(model)) {
    for (const Node& node : graph->nodes()) used.insert(canonical_domain(node.op().domain));
  }
  std::vector<OpsetImport> unused = model.opsets.imports;
  std::erase_if(unused, [&](const OpsetImport& entry) {
    return used.contains(canonical_domain(entry.domain)) || rewriter.outside.training_uses(entry.domain);
  });
  return unused;
}

void drop_import(Model& model, const std::string& domain) {
  const auto is_it = [&](const OpsetImport& entry) { return entry.domain == domain; };
  std::erase_if(model.opsets.imports, is_it);
  for (Function* function : model.functions()) std::erase_if(function->opsets.imports, is_it);
}

}  // namespace onnxfix
