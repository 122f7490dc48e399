#include "imports.h"

namespace onnxfix {
namespace {

void drop_idle_imports(Model& model, Rewriter& rewriter) {
  for (const OpsetImport& entry : droppable_imports(model, rewriter)) {
    rewriter.report(model, "no node uses the domain '{}'", entry.domain).fix([&] { drop_import(model, entry.domain); });
  }
}

}  // namespace

extern const Rule idle_import{
    .name = "idle-import",
    .summary = "A domain is imported that no node uses, and some runtimes reject a domain that they don't know.",
    .symptom = "ValueError: 'com.microsoft.nchwc' is not a valid Domain",
    .remedy = "Drop the import.",
    .phase = Phase::header,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .on_model = drop_idle_imports};

}  // namespace onnxfix
