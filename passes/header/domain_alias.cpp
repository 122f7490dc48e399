#include "imports.h"

namespace onnxfix {
namespace {

constexpr std::string_view alias = "ai.onnx";

void respell(Graph& root, Rewriter& rewriter) {
  if (root.owner()) return;
  std::vector<Node*> nodes;
  for (const Graph* graph : graphs_within(root)) {
    for (Node& node : graph->nodes()) {
      if (node.op().domain == alias && !root.model().find_function(node.op())) nodes.push_back(&node);
    }
  }
  std::vector<OpsetImport>& imports = imports_of(root).imports;
  if (nodes.empty() && !std::ranges::contains(imports, alias, &OpsetImport::domain)) return;
  const bool works = nodes.empty() && std::ranges::contains(imports, "", &OpsetImport::domain);
  rewriter.report(root, "the default domain is spelled 'ai.onnx'")
      .severity(works ? Severity::warning : Severity::error)
      .fix([&] {
        for (OpsetImport& entry : imports) entry.domain = std::string(canonical_domain(entry.domain));
        for (Node* node : nodes) node->set_op({node->op().type, "", node->op().overload});
      });
}

}  // namespace

extern const Rule domain_alias{
    .name = "domain-alias",
    .summary = "The default domain is spelled 'ai.onnx'. onnxruntime knows that name, but the checker doesn't.",
    .symptom = "No opset import for domain ''\nNo opset import for domain 'ai.onnx'",
    .remedy = "Write it as the empty string, in imports and nodes.",
    .phase = Phase::header,
    .on_graph = respell};

}  // namespace onnxfix
