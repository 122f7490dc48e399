#include "restamp.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void set_stamp(Model& model, Rewriter& rewriter) {
  const int64_t version = *rewriter.conversions.ir_version;
  if (version < 3 || version > newest_ir_version()) {
    throw UsageError("--ir-version {}: expected 3 to {}", version, newest_ir_version());
  }
  if (model.ir_version == version) return;
  const bool opset_is_newer = ir_version_for_opsets(model) > version;
  restamp(rewriter.report(model, "IR version {} -> {}{}", model.ir_version.value_or(0), version,
                          opset_is_newer ? "; a runtime of that age may need a lower --opset too" : ""),
          version, rewriter);
}

}  // namespace

extern const Rule set_ir_version{
    .name = "set-ir-version",
    .summary = "--ir-version asks for another IR version.",
    .remedy =
        "Stamp it, and drop the metadata that it has no fields for. At 3 the weights are listed as inputs, and from "
        "4 on they are not. A model whose types or functions need a later version is refused.",
    .phase = Phase::conversions,
    .wanted = [](const Conversions& conversions) { return conversions.ir_version.has_value(); },
    .on_model = set_stamp};

}  // namespace onnxfix
