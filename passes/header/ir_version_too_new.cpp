#include "restamp.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void lower_stamp(Model& model, Rewriter& rewriter) {
  const Target& target = rewriter.target;
  const int64_t limit = std::min(newest_ir_version(), target.highest_ir_version.value_or(newest_ir_version()));
  if (model.ir_version <= limit || rewriter.conversions.ir_version) return;
  // Not below 4 without need: that would turn weights into inputs.
  const int64_t needed = std::max({int64_t{4}, ir_version_for_opsets(model), ir_version_for_content(model).version});
  const int64_t version = std::min(needed, limit);
  restamp(rewriter.report(model, "IR version {} -> {}: {} reads up to {}", *model.ir_version, version,
                          target.highest_ir_version == limit ? target.name : "the ONNX checker", limit),
          version, rewriter);
}

}  // namespace

extern const Rule ir_version_too_new{
    .name = "ir-version-too-new",
    .summary = "The IR version is that of the library that saved the file, and beyond the runtime or the checker.",
    .symptom =
        "Unsupported model IR version: 10, max supported IR version: 9\n"
        "Your model ir_version 14 is higher than the checker's (13).",
    .remedy =
        "Stamp the lowest version that the content and the opsets need, and drop the metadata that it has no fields "
        "for. For an older runtime, use --target or --ir-version. Newer element types can't be restamped.",
    .phase = Phase::conversions,
    .on_model = lower_stamp};

}  // namespace onnxfix
