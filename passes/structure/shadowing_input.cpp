#include "renaming.h"

namespace onnxfix {
namespace {

void rename_inner_inputs(Model& model, Rewriter& rewriter) {
  for_each_shadowing(model, [&](Value& value) {
    if (value.producer()) return;
    rewriter.report(value, "'{}' hides a value of an enclosing graph", value.name).fix([&] {
      rename_apart(value, rewriter, true);
    });
  });
}

}  // namespace

extern const Rule shadowing_input{
    .name = "shadowing-input",
    .summary =
        "An input or initializer of a subgraph has the name of an outer value. The checker and onnxruntime allow it, "
        "but runtimes with one table of names (MIGraphX) don't.",
    .remedy = "Rename the inner value. Only for a target that needs it, or with --select.",
    .phase = Phase::names,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_model = rename_inner_inputs};

}  // namespace onnxfix
