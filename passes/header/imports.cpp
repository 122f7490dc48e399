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

}  // namespace onnxfix
