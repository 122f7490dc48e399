#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void retype_inner_values(Model& model, Rewriter& rewriter) {
  const auto is_undefined = [](const Type& type) { return type.kind != Type::Kind::unknown && !type.is_complete(); };
  for (Graph* graph : all_graphs(model)) {
    for (Value* value : defined_values(*graph)) {
      if (value->is_input() || !value->annotation || !is_undefined(value->annotation->type)) continue;
      rewriter.report(*value, "'{}' is declared without an element type", value->name).fix([&] {
        value->annotation->type = {};
        if (value->annotation->extra.empty()) value->annotation.reset();
      });
    }
    const auto is_bad = [&](const auto& stray) { return is_undefined(stray.second.type); };
    const auto stray = std::ranges::find_if(graph->stray_annotations, is_bad);
    if (stray == graph->stray_annotations.end()) continue;
    rewriter.report(*graph, "'{}' is declared without an element type", stray->first).fix([&] {
      std::erase_if(graph->stray_annotations, is_bad);
    });
  }
}

}  // namespace

extern const Rule undefined_element_type{
    .name = "undefined-element-type",
    .summary = "An entry of value_info has a tensor type without an element type. The checker passes it.",
    .symptom = "Invalid tensor data type 0.",
    .remedy = "Drop the annotation, shape and all: an empty shape beside it doesn't mean a scalar.",
    .phase = Phase::annotations,
    .on_model = retype_inner_values};

}  // namespace onnxfix
