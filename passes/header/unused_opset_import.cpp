#include <array>

#include "imports.h"

namespace onnxfix {
namespace {

/// onnxruntime checks the versions of its private domains too, which a target's file need not list.
std::optional<int64_t> highest_version(const Target& target, std::string_view domain) {
  const auto range = target.opset_range(domain == "com.ms.internal.nhwc" ? "" : canonical_domain(domain));
  if (range) return range->highest;
  constexpr auto unversioned =
      std::to_array<std::string_view>({"com.microsoft", "com.microsoft.nchwc", "com.microsoft.experimental",
                                       "org.pytorch.aten", "ai.onnx.training", "ai.onnx.preview.training"});
  return std::ranges::contains(unversioned, domain) ? std::optional<int64_t>(1) : std::nullopt;
}

void drop_obstacles(Model& model, Rewriter& rewriter) {
  const Target& target = rewriter.target;
  const auto is_too_new = [&](const OpsetImport& entry) {
    return entry.version > highest_version(target, entry.domain).value_or(entry.version);
  };
  if (std::ranges::none_of(model.opsets.imports, is_too_new)) return;
  for (const OpsetImport& entry : droppable_imports(model, rewriter)) {
    if (!is_too_new(entry)) continue;
    rewriter.report(model, "no node uses '{}', and {} lacks its version {}", entry.domain, target.name, entry.version)
        .fix([&] { drop_import(model, entry.domain); });
  }
}

}  // namespace

extern const Rule unused_opset_import{
    .name = "unused-opset-import",
    .summary =
        "A domain that no node uses is imported at a version that the runtime lacks. onnxruntime imports every "
        "domain that it knows into the models that it saves.",
    .symptom =
        "ONNX Runtime only *guarantees* support for models stamped with official released onnx opset versions. Opset 5 "
        "is under development. Current official support for domain ai.onnx.ml is till opset 4.",
    .remedy = "Drop the import. Unused imports that do no harm stay.",
    .phase = Phase::header,
    .on_model = drop_obstacles};

}  // namespace onnxfix
