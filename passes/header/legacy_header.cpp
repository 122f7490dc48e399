#include "imports.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void modernize_header(Model& model, Rewriter& rewriter) {
  const int64_t stamp = model.ir_version.value_or(0);
  if (stamp >= 3) return;
  const int64_t needed = std::max(ir_version_for_opsets(model), ir_version_for_content(model).version);
  const std::string defect =
      stamp > 0 ? fmt::format("IR version {} predates opset imports", stamp) : "the IR version is not set";
  rewriter.report(model, "{}; the content needs {}", defect, needed).fix([&] {
    if (model.opsets.imports.empty()) {
      // Nodes in later forms show that the import was lost rather than implied. missing-opset-import finds it.
      const Nodes nodes = nodes_by_domain(model.graph())[""];
      if (stamp > 0 && count_misfits(nodes, 1) <= count_misfits(nodes, 7)) model.opsets.set("", 1);
    }
    // Without a stamp, nothing says that weights among the inputs weren't meant to be overridden.
    if (stamp <= 0) model.ir_version = needed;
    raise_ir_version(model, needed);
  });
}

}  // namespace

extern const Rule legacy_header{
    .name = "legacy-header",
    .summary = "The IR version is missing, or is 1 or 2, from before there were opset imports.",
    .symptom =
        "The model does not have an ir_version set properly.\n"
        "model with IR version < 3 cannot have opset_import specified\n"
        "Missing model IR version.",
    .remedy = "Stamp the IR version that the content needs. At IR 1 and 2, no import meant opset 1: write that down.",
    .phase = Phase::header,
    .on_model = modernize_header};

}  // namespace onnxfix
