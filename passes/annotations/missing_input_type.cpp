#include "analysis/claims.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

/// The type that the file gives the input elsewhere: by its default, or in value_info.
Type type_from_elsewhere(const Value& input) {
  if (const LiteralRef& stored = input.initializer()) return Type::tensor(stored->type, stored->shape());
  const auto& strays = input.graph().stray_annotations;
  const auto stray = std::ranges::find(strays, input.name, [](const auto& entry) { return entry.first; });
  return stray == strays.end() ? Type{} : stray->second.type;
}

void require_input_types(Model& model, Rewriter& rewriter) {
  for (Value* input : model.graph().inputs()) {
    const Type declared = input->annotation.value_or(Annotation{}).type;
    if (suffices_for_interface(declared)) continue;
    const bool typed = declared.is_complete();
    Report report = rewriter.report(*input, "the input '{}' has no {}", input->name, typed ? "shape" : "type");
    if (const Type found = type_from_elsewhere(*input);
        suffices_for_interface(found) && !contradicts(declared, found)) {
      report.fix([&] {
        if (!typed) rewriter.change_input(input->name, PortChange::Kind::type);
        rewriter.change_input(input->name, PortChange::Kind::shape);
        input->annotation = {corrected(declared, found), input->annotation.value_or(Annotation{}).extra};
      });
    } else if (typed) {
      report.help("give its dims with --set-shape {}=batch,3,224,224 or the like", input->name);
    } else {
      report.help("if you know it, give it with --set-type {0}=float and --set-shape {0}=1,3 or the like", input->name);
    }
  }
}

}  // namespace

extern const Rule missing_input_type{
    .name = "missing-input-type",
    .summary = "An input of the model has no element type, or not even a rank.",
    .symptom =
        "Field 'shape' of 'type' is required but missing.\nField 'type' of 'value_info' is required but missing.",
    .remedy = "Take it from the input's initializer or from value_info. Otherwise --set-shape supplies a shape.",
    .phase = Phase::order,
    .on_model = require_input_types};

}  // namespace onnxfix
