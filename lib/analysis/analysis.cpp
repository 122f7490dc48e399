#include "analysis/analysis.h"

#include <unordered_set>
#include "analysis/folding.h"
#include "base/budget.h"
#include "exec/executor.h"
#include "ir/walk.h"
#include "schema/function_body.h"
#include "schema/op_traits.h"

namespace onnxfix {
namespace {

/// A declared type without what means "unknown" in practice.
Type usable(Type type) {
  if (type.is_tensor() && !is_known(type.element)) return {};
  if (!type.dims) return type;
  for (Dim& dim : *type.dims) {
    if (dim.size.value_or(0) < 0) dim = {};
  }
  return type;
}

bool same(const Facts& a, const Facts& b) {
  const bool same_constant =
      a.constant == b.constant || (a.constant && b.constant && same_content(*a.constant, *b.constant));
  return a.type == b.type && a.elements == b.elements && same_constant;
}

}  // namespace

Type declared_type(const Value& value) {
  for (const Use& use : value.uses()) {
    if (use.is_graph_output()) return usable(use.node->graph().output_annotation(use.index).type);
  }
  return value.annotation ? usable(value.annotation->type) : Type{};
}

std::optional<Tensor> evaluate_constant(const Value& value) {
  std::vector<const Value*> sources{&value};
  std::unordered_set<const Node*> seen;
  for (size_t next = 0; next < sources.size(); ++next) {
    const Node* node = sources[next]->producer();
    if (sources[next]->is_overridable() || (node && has_trait(*node, Trait::random))) return std::nullopt;
    if (node && seen.insert(node).second) sources.append_range(dependencies(*node));
  }
  try {
    return Executor().evaluate(std::array{&value}, {}).front().tensor();
  } catch (const Invalid&) {
    return std::nullopt;
  }
}

const Facts& Analysis::facts(const Value& value) { return current(value).facts; }

std::optional<Tensor> Analysis::constant(const Value& value) {
  const LiteralRef& literal = facts(value).constant;
  return literal ? std::optional(literal->load()) : std::nullopt;
}

std::optional<Ints> Analysis::ints(const Value* value) {
  if (!value || element(*value) == DataType::string) return std::nullopt;
  return constant(*value).transform(&Tensor::ints);
}

const std::optional<std::string>& Analysis::conflict(const Node& node) {
  if (is_outdated(node)) infer_with_ancestors(node);
  return nodes_[node].conflict;
}

Analysis::ValueState& Analysis::current(const Value& value) {
  if (!value.producer()) return leaf(value);
  if (is_outdated(*value.producer())) infer_with_ancestors(*value.producer());
  return values_[value];
}

Analysis::ValueState& Analysis::leaf(const Value& value) {
  ValueState& state = values_[value];
  const LiteralRef& literal = value.initializer();
  if (!literal) {
    // The inputs of a subgraph or a function get their facts from whoever runs it.
    if (!value.is_input()) store(value, {});
    if (value.is_input() && value.graph().is_main())
      store(value, {value.annotation ? usable(value.annotation->type) : Type{}});
  } else if (value.is_overridable()) {
    const Type declared = value.annotation ? usable(value.annotation->type) : Type{};
    store(value, {declared.is_complete() ? declared : Type::tensor(literal->type)});
  } else if (state.source != literal || state.overridable) {
    store(value, facts_of(literal));
  }
  state.source = literal;
  state.overridable = value.is_overridable();
  return state;
}

void Analysis::assume(const Value& value, Facts facts) {
  values_[value].assumed = false;
  store(value, std::move(facts));
  values_[value].assumed = true;
}

void Analysis::store(const Value& value, Facts facts) {
  ValueState& state = values_[value];
  if (state.assumed || same(state.facts, facts)) return;
  state.facts = std::move(facts);
  state.changed_at = ++clock_;
}

bool Analysis::is_outdated(const Node& node) {
  const NodeState& state = nodes_[node];
  if (state.progress == NodeState::Progress::under_way) return false;  // A cycle.
  return state.progress == NodeState::Progress::never || state.revision != node.revision();
}

/// Without recursion, since a graph may be a chain of a million nodes in reverse order.
void Analysis::infer_with_ancestors(const Node& node) {
  std::vector<std::pair<const Node*, bool>> stack{{&node, false}};
  while (!stack.empty()) {
    const auto [top, ancestors_done] = stack.back();
    stack.pop_back();
    if (ancestors_done) {
      infer(*top);
    } else if (top == &node || is_outdated(*top)) {
      nodes_[*top].progress = NodeState::Progress::under_way;
      stack.emplace_back(top, true);
      for (const Value* source : dependencies(*top)) {
        if (source->producer() && is_outdated(*source->producer())) stack.emplace_back(source->producer(), false);
      }
    }
  }
}

void Analysis::refresh(const Node& node) {
  const NodeState& state = nodes_[node];
  if (state.progress == NodeState::Progress::under_way) return;
  // What happens inside a subgraph or a function doesn't show in the node's revision.
  const bool opaque = !node.subgraphs().empty() || node.graph().model().find_function(node.op());
  const auto changed = [&](const Value* input) { return input && current(*input).changed_at > state.inferred_at; };
  if (is_outdated(node) || opaque || state.opset != node.opset() || std::ranges::any_of(node.inputs(), changed)) {
    infer_with_ancestors(node);
  }
}

void Analysis::refresh(const Graph& graph) {
  for (const Node& node : graph.nodes()) refresh(node);
}

void Analysis::refresh(const Model& model) {
  refresh(model.graph());
  for (const Function* function : model.functions()) refresh(*function->body);
}

void Analysis::infer(const Node& node) {
  check_deadline();
  std::vector<const Facts*> inputs;
  for (const Value* input : node.inputs()) inputs.push_back(input ? &facts(*input) : nullptr);
  NodeState& state = nodes_[node];
  state.conflict.reset();

  std::vector<Facts> outputs;
  std::optional<Attributes> bound;
  if (call_ && node.attributes().has_references()) bound = node.attributes().bound_to(call_->arguments);
  const Attributes& attributes = bound ? *bound : node.attributes();
  try {
    if (!attributes.has_references()) outputs = infer_op(node, attributes, inputs);
  } catch (const Invalid& error) {
    state.conflict = error.what();
  }
  for (const Graph* subgraph : node.subgraphs()) {
    if (outputs.empty()) refresh(*subgraph);
  }

  outputs.resize(node.outputs().size());
  if (refinement_) refinement_(node, attributes, inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (node.output(i)) store(*node.output(i), std::move(outputs[i]));
  }
  state = {NodeState::Progress::done, node.revision(), clock_, node.opset(), std::move(state.conflict)};
}

std::vector<Facts> Analysis::infer_op(const Node& node, const Attributes& attributes,
                                      std::span<const Facts* const> inputs) {
  if (const Function* function = node.graph().model().find_function(node.op())) {
    return infer_call(*function, attributes, inputs);
  }
  std::vector<Facts> outputs(node.outputs().size());
  const Schema* schema = find_schema(node);
  if (!schema || schema->deprecated) {
    for (const Graph* subgraph : node.subgraphs()) refresh(*subgraph);
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs[i].type = node.output(i) ? declared_type(*node.output(i)) : Type{};
    return outputs;
  }
  if (const auto why = schema->misfit(node)) throw Invalid("{}", *why);
  if (const auto why = type_misfit(*schema, inputs, {})) throw Invalid("{}", *why);

  Inferred inferred =
      infer_outputs(*schema, attributes, inputs, outputs.size(),
                    [&](const Graph& graph, std::span<const Type> types) { return infer_subgraph(graph, types); });
  // libonnx also complains of inputs that it knows too little about.
  const bool informed =
      std::ranges::all_of(inputs, [](const Facts* input) { return !input || input->type.is_complete(); });
  const bool subgraphs_informed = std::ranges::all_of(node.subgraphs(), [&](const Graph* graph) {
    if (inferred.conflict) refresh(*graph);
    return std::ranges::all_of(graph->outputs(), [&](const Value* output) { return type(*output).is_complete(); });
  });
  std::optional<std::string>& conflict = nodes_[node].conflict;
  conflict = informed && subgraphs_informed ? inferred.conflict : std::nullopt;
  if (!conflict) conflict = type_misfit(*schema, {}, inferred.types);

  for (size_t i = 0; i < outputs.size(); ++i) outputs[i].type = usable(std::move(inferred.types[i]));
  if (informed && !inferred.conflict && !has_inference(*schema) && has_function_body(*schema)) {
    std::vector<Type> types;
    for (const Facts* input : inputs) types.push_back(input ? input->type : Type{});
    if (const auto body = function_body(*schema, *node.opset(), node, attributes, types)) {
      return infer_call(*body->functions().front(), attributes, inputs);
    }
  }
  if (!inferred.conflict) fold(node, attributes, inputs, outputs);
  return outputs;
}

std::vector<Type> Analysis::infer_subgraph(const Graph& graph, std::span<const Type> inputs) {
  const auto required = std::ranges::count(graph.inputs(), nullptr, &Value::initializer);
  require(inputs.size() <= graph.inputs().size() && std::ssize(inputs) >= required,
          "its subgraph takes {} inputs, but is given {}", graph.inputs().size(), inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) store(*graph.inputs()[i], {usable(inputs[i])});
  refresh(graph);
  std::vector<Type> outputs;
  for (const Value* output : graph.outputs()) outputs.push_back(type(*output));
  return outputs;
}

std::vector<Facts> Analysis::infer_call(const Function& function, const Attributes& attributes,
                                        std::span<const Facts* const> inputs) {
  constexpr int max_depth = 32;
  size_t budget = 100'000;
  size_t& nodes_left = call_ ? *call_->nodes_left : budget;
  const Graph& body = *function.body;
  require(inputs.size() <= body.inputs().size(), "the function takes {} inputs, not {}", body.inputs().size(),
          inputs.size());
  if ((call_ && call_->depth == max_depth) || body.node_count() >= nodes_left) return {};
  nodes_left -= body.node_count() + 1;

  Analysis inner(refinement_);
  inner.call_ = {function.arguments(attributes), call_ ? call_->depth + 1 : 1, &nodes_left};
  for (size_t i = 0; i < inputs.size(); ++i) inner.store(*body.inputs()[i], inputs[i] ? *inputs[i] : Facts{});
  inner.refresh(body);
  for (const Node& node : body.nodes()) {
    if (const auto& why = inner.conflict(node)) throw Invalid("in {}: {}", location(node), *why);
  }
  std::vector<Facts> outputs;
  for (const Value* output : body.outputs()) outputs.push_back(inner.facts(*output));
  return outputs;
}

}  // namespace onnxfix
