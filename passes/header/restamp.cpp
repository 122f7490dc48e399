#include "restamp.h"

#include "raw_fields.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

// Field numbers in onnx.proto.
constexpr int node_metadata = 9;
constexpr int node_devices = 10;
constexpr int graph_metadata = 16;
constexpr int value_metadata = 4;
constexpr int tensor_metadata = 16;
constexpr int function_metadata = 14;
constexpr int model_devices = 26;

void drop_ir11_fields(Model& model) {
  erase_fields(model.extra, {model_devices});
  for (const Graph* graph : all_graphs(model)) {
    for (Node& node : graph->nodes()) erase_fields(node.extra, {node_devices});
  }
}

void drop_ir10_fields(Model& model) {
  for (Graph* graph : all_graphs(model)) {
    erase_fields(graph->extra, {graph_metadata});
    for (Node& node : graph->nodes()) erase_fields(node.extra, {node_metadata});
    for (Value* value : defined_values(*graph)) {
      if (value->annotation) erase_fields(value->annotation->extra, {value_metadata});
    }
    for (size_t i = 0; i < graph->outputs().size(); ++i)
      erase_fields(graph->output_annotation(i).extra, {value_metadata});
    for (auto& stray : graph->stray_annotations) erase_fields(stray.second.extra, {value_metadata});
  }
  for (Function* function : model.functions()) {
    erase_fields(function->extra, {function_metadata});
    for (Value* value : defined_values(*function->body)) value->annotation.reset();
    function->body->stray_annotations.clear();
  }
  rewrite_literals(model, [](const Literal& literal, const std::string&) -> LiteralRef {
    if (literal.extra.empty()) return nullptr;
    auto copy = std::make_shared<Literal>(literal);
    erase_fields(copy->extra, {tensor_metadata});
    return copy;
  });
}

/// IR 3 has no place for a weight but among the inputs.
void list_weights(Model& model) {
  for (Graph* graph : all_graphs(model)) {
    for (Value* weight : graph->initializers()) {
      if (weight->is_input()) continue;
      weight->annotation = {Type::tensor(weight->initializer()->type, weight->initializer()->shape())};
      graph->add_input(*weight);
    }
  }
}

}  // namespace

void restamp(Report report, int64_t version, Rewriter& rewriter) {
  Model& model = rewriter.model;
  const IrNeed need = ir_version_for_content(model);
  if (need.version > version && version < model.ir_version) {
    report.help("{} needs IR version {}; --without or --target may convert it", need.reason, need.version);
    return;
  }
  report.fix([&] {
    // At IR 3, callers can't override a weight.
    for (const Value* input : model.graph().inputs()) {
      if (version < 4 && input->is_overridable()) rewriter.change_input(input->name, PortChange::Kind::removed);
    }
    raise_ir_version(model, version);
    const int64_t before = *std::exchange(model.ir_version, version);
    if (version < 11 && before >= 11) drop_ir11_fields(model);
    if (version < 10 && before >= 10) drop_ir10_fields(model);
    if (version < 4) list_weights(model);
  });
}

}  // namespace onnxfix
