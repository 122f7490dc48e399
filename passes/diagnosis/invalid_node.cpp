#include <fmt/ranges.h>

#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void report_conflict(Node& node, Rewriter& rewriter) {
  const auto& conflict = rewriter.analysis.conflict(node);
  // In a subgraph, shapes may conflict in a branch that they never take. The gate judges those.
  if (!conflict || !node.graph().is_main() || rewriter.has_open_error(node)) return;
  Strings operands;
  for (const Value* input : node.inputs()) {
    if (input && rewriter.follows_open_error(*input)) return;
    operands.push_back(input ? fmt::format("{} {}", rewriter.analysis.type(*input), input->name) : "none");
  }
  rewriter.report(node, "{}({}): {}", node.op(), fmt::join(operands, ", "), *conflict)
      .help("no rule repairs this; export the model again, or correct the node");
}

}  // namespace

extern const Rule invalid_node{.name = "invalid-node",
                               .summary = "A node's form, types or shapes are wrong in a way that no rule repairs.",
                               .symptom = "[ShapeInferenceError] Incompatible dimensions",
                               .remedy = "None. The finding shows the node with its inputs.",
                               .phase = Phase::diagnosis,
                               .safety = Safety::none,
                               .on_node = report_conflict};

}  // namespace onnxfix
