#include "renaming.h"

namespace onnxfix {
namespace {

void rename_inner_results(Model& model, Rewriter& rewriter) {
  for_each_shadowing(model, [&](Value& value) {
    if (!value.producer()) return;
    rewriter.report(value, "an enclosing graph defines '{}' too", value.name).fix([&] {
      rename_apart(value, rewriter, true);
    });
  });
}

}  // namespace

extern const Rule subgraph_shadowing{
    .name = "subgraph-shadowing",
    .summary = "A node in a subgraph defines a name that an enclosing graph has too.",
    .symptom =
        "Graph must be in single static assignment (SSA) form, however 'x' has been used as output names multiple "
        "times. ==> Context: Bad node spec for node. Name: x OpType: If",
    .remedy = "Rename the inner value. Reads before its definition, and in other branches, still mean the outer one.",
    .phase = Phase::names,
    .on_model = rename_inner_results};

}  // namespace onnxfix
