#include "base/text.h"
#include "rewrite/rewriter.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void raise_to_ir4(Graph& graph, Rewriter& rewriter) {
  if (rewriter.model.ir_version != 3) return;
  Strings unlisted;
  for (const Value* weight : graph.initializers()) {
    if (!weight->is_input()) unlisted.push_back(weight->name);
  }
  if (unlisted.empty()) return;
  rewriter.report(graph, "IR version 3 lists every initializer as an input, but not {}", quoted_list(unlisted, 3))
      .fix([&] { raise_ir_version(rewriter.model, 4); });
}

}  // namespace

extern const Rule ir3_initializer_not_input{
    .name = "ir3-initializer-not-input",
    .summary = "The model has IR version 3, and an initializer that is not listed as an input.",
    .symptom = "w in initializer but not in graph input",
    .remedy = "Raise the IR version to 4, and unlist the weights that were inputs only because IR 3 required it.",
    .phase = Phase::order,
    .on_graph = raise_to_ir4};

}  // namespace onnxfix
