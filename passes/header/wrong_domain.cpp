#include "imports.h"

namespace onnxfix {
namespace {

bool fits_a_version(const Node& node, const OpName& op) {
  return std::ranges::any_of(schema_versions(op), [&](const Schema& schema) { return !schema.misfit(node); });
}

void move_to_its_domain(Node& node, Rewriter& rewriter) {
  const std::string_view written = canonical_domain(node.op().domain);
  // Only of the standard's domains do we know every op.
  if ((!written.empty() && written != "ai.onnx.ml") || node.graph().model().find_function(node.op())) return;
  if (const Schema* schema = find_schema(node); schema || fits_a_version(node, node.op())) return;
  for (const char* domain : {"", "ai.onnx.ml", "com.microsoft"}) {
    const OpName op(node.op().type, domain);
    if (!fits_a_version(node, op)) continue;
    rewriter.report(node, "{} belongs to {}", node.op().type, domain_phrase(domain)).fix([&] { node.set_op(op); });
    return;
  }
}

}  // namespace

extern const Rule wrong_domain{
    .name = "wrong-domain",
    .summary = "A node names a standard domain that lacks its op, and has the form of an op in another domain.",
    .symptom = "No Op registered for QLinearAveragePool with domain_version of 19",
    .remedy = "Move it to that domain: com.microsoft, ai.onnx.ml or the default one.",
    .phase = Phase::header,
    .meaning = Meaning::supplied,
    .handles_references = true,
    .on_node = move_to_its_domain};

}  // namespace onnxfix
