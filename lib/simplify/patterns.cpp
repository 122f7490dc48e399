#include "simplify/patterns.h"

#include "target/kernels.h"

namespace onnxfix {

Node* made_by(const Value* value, std::initializer_list<std::string_view> ops, Rewriter& rewriter) {
  Node* node = value ? value->producer() : nullptr;
  return node && node->is_any_of(ops) && node->output() == value && is_sound(*node, rewriter) ? node : nullptr;
}

Node* made_only_by(const Value* value, std::initializer_list<std::string_view> ops, Rewriter& rewriter) {
  const bool has_one_reader = value && value->uses().size() == 1 && &value->uses()[0].node->graph() == &value->graph();
  return has_one_reader ? made_by(value, ops, rewriter) : nullptr;
}

std::optional<double> stored_number(const Value* value, Rewriter& rewriter) {
  const LiteralRef content = stored_content(value, rewriter);
  if (!content || content->type == DataType::string || element_count(content->shape()) != 1) return std::nullopt;
  return content->load().only_double();
}

WithStored operands_with_stored(const Node* node, Rewriter& rewriter) {
  // Before opset 7, operands weren't aligned by their last axes.
  if (!node || node->opset() < 7) return {};
  if (stored_content(node->input(1), rewriter)) return {node->input(0), node->input(1)};
  if (node->is_any_of({"Add", "Mul"}) && stored_content(node->input(0), rewriter))
    return {node->input(1), node->input(0)};
  return {};
}

bool may_emit(std::string_view op, DataType type, const Graph& graph, const Target& target) {
  const OpName name{std::string(op)};
  const int64_t opset = graph.opset().value_or(0);
  const Schema* schema = find_schema(name, opset);
  if (!schema || !schema->standard || !schema->inputs.front().allows(type) || target.who_lacks(name)) return false;
  const std::array bindings{Binding{schema->inputs.front().type_variable, type}};
  const bool runs_as_float = type == DataType::float16 && target.float16_runs_as_float;
  if (runs_as_float) return may_emit(op, DataType::float32, graph, target);
  return !target.kernels || target.kernels->has(op, opset, bindings);
}

}  // namespace onnxfix
