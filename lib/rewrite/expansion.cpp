#include "rewrite/expansion.h"

#include <ranges>

#include "ir/walk.h"
#include "rewrite/inlining.h"
#include "schema/function_body.h"

namespace onnxfix {
namespace {

void inline_body(const Function& function, Node& call, FreshNames& names, Analysis& analysis) {
  Opsets& opsets = call.graph().model().opsets;
  for (const OpsetImport& entry : function.opsets.imports) {
    if (!opsets.find(entry.domain)) opsets.set(entry.domain, entry.version);
  }
  const Attributes arguments = function.arguments(call.attributes());
  Emitter emit(call.graph(), &call, "part", names, analysis);
  for (const auto& [output, result] :
       std::views::zip(call.outputs(), inline_graph(*function.body, call.inputs(), &arguments, emit))) {
    if (output && result.value) output->replace_uses_with(*result.value);
  }
  call.erase();
}

}  // namespace

std::unique_ptr<Model> expansion(const Node& node, Analysis& known) {
  const Model& source = node.graph().model();
  const auto opset = node.graph().opset();
  if (!opset || !node.subgraphs().empty()) return nullptr;
  std::vector<Type> types;
  for (const Value* input : node.inputs()) types.push_back(input ? known.type(*input) : Type{});

  const Function* function = source.find_function(node.op());
  std::unique_ptr<Model> definition;
  if (!function) {
    const Schema* schema = find_schema(node);
    definition = schema ? function_body(*schema, *node.opset(), node, node.attributes(), types) : nullptr;
    if (!definition || definition->functions().front()->opsets.find("") > opset) return nullptr;
    function = definition->functions().front();
  }

  auto model = std::make_unique<Model>();
  model->ir_version = newest_ir_version();
  model->opsets.set("", *opset);
  Graph& graph = model->graph();
  Node& first = graph.insert(nullptr, node.op(), {}, node.attributes());
  for (size_t i = 0; i < types.size(); ++i) {
    if (!node.input(i)) continue;
    Value& input = graph.new_value(node.input(i)->name);
    first.set_input(i, &input);
    if (const LiteralRef& constant = known.facts(*node.input(i)).constant) {
      input.set_initializer(constant);
    } else {
      input.annotation = {types[i]};
      graph.add_input(input);
    }
  }
  for (const Value* output : node.outputs()) {
    if (output) graph.add_output(first.add_output(output->name));
    if (!output) first.set_output(first.outputs().size(), nullptr);
  }
  FreshNames names(*model);
  Analysis analysis;
  inline_body(*function, first, names, analysis);
  // Functions that call each other twice over expand exponentially.
  constexpr size_t max_nodes = 100'000;
  constexpr int max_depth = 32;
  for (int depth = 0; depth < max_depth; ++depth) {
    const size_t before = model->node_ids();
    for (Node* call : nodes_within(graph)) {
      const Function* called = call->is_erased() ? nullptr : source.find_function(call->op());
      if (called) inline_body(*called, *call, names, analysis);
      if (model->node_ids() > max_nodes) return nullptr;
    }
    if (model->node_ids() == before) return model;
  }
  return nullptr;
}

}  // namespace onnxfix
