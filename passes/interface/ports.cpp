#include "ports.h"

namespace onnxfix {
namespace {

/// Wherever the value is an output, `successor` is from now on.
void hand_over_outputs(const Value& value, Value& successor, const Type& type) {
  Graph& graph = value.graph();
  for (size_t i = 0; i < graph.outputs().size(); ++i) {
    if (graph.outputs()[i] != &value) continue;
    graph.set_output(i, successor);
    graph.output_annotation(i).type = type;
  }
}

}  // namespace

std::vector<ModelPort> tensor_ports(const Model& model, const std::string& name, std::string_view option) {
  const Graph& graph = model.graph();
  std::vector<ModelPort> ports;
  const auto add = [&](Value& value, const Type& declared) {
    const auto is_same = [&](const ModelPort& port) { return &port.value == &value; };
    if (value.name != name || std::ranges::any_of(ports, is_same)) return;
    if (value.is_input() && value.initializer()) {
      throw UsageError("--{}: '{}' has a default, which would no longer fit; --inputs can make it a plain input",
                       option, name);
    }
    if (declared.kind != Type::Kind::unknown && !declared.is_tensor()) {
      throw UsageError("--{}: '{}' is {}, which is no tensor", option, name, declared);
    }
    ports.push_back({value, declared});
  };
  for (Value* input : graph.inputs()) add(*input, input->annotation.value_or(Annotation{}).type);
  for (size_t i = 0; i < graph.outputs().size(); ++i) add(*graph.outputs()[i], graph.output_annotation(i).type);
  if (ports.empty()) throw UsageError("--{}: --bind, --inputs or --outputs removes '{}'", option, name);
  return ports;
}

void declare_port(const ModelPort& port, const Type& type) {
  Value& value = port.value;
  if (value.is_input()) value.annotation = {type, value.annotation.value_or(Annotation{}).extra};
  hand_over_outputs(value, value, type);
}

void adapt_port(const ModelPort& port, const Type& outer_type, const OpName& op, Attributes attributes,
                Rewriter& rewriter) {
  Value& inner = port.value;
  Graph& graph = inner.graph();
  Value& outer = graph.new_value(inner.name);
  rename_value(inner, rewriter.fresh_name(inner.name + "_inner"));
  hand_over_outputs(inner, outer, outer_type);
  if (!inner.is_input()) return graph.insert(nullptr, op, {&inner}, std::move(attributes)).set_output(0, &outer);

  outer.annotation = {outer_type, inner.annotation.value_or(Annotation{}).extra};
  inner.annotation.reset();
  std::vector<Value*> inputs(std::from_range, graph.inputs());
  std::ranges::replace(inputs, &inner, &outer);
  graph.set_inputs(inputs);
  graph.insert(graph.nodes().begin().node, op, {&outer}, std::move(attributes)).set_output(0, &inner);
}

void rename_value(Value& value, const std::string& name) {
  for (Graph* graph : graphs_within(value.graph())) {
    for (auto& [annotated, annotation] : graph->stray_annotations) {
      if (annotated == value.name) annotated = name;
    }
  }
  rename_in_quantization_annotations(value.graph(), value.name, name);
  value.name = name;
}

}  // namespace onnxfix
