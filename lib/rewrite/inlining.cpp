#include "rewrite/inlining.h"

#include <unordered_map>

namespace onnxfix {
namespace {

class Copier {
 public:
  Copier(const Attributes* arguments, Emitter& emit) : arguments_(arguments), emit_(emit) {}

  Operands inline_graph(const Graph& source, std::span<Value* const> inputs) {
    for (size_t i = 0; i < source.inputs().size(); ++i) {
      copies_[source.inputs()[i]] = i < inputs.size() ? inputs[i] : nullptr;
    }
    for (const Value* value : source.initializers()) {
      if (!value->uses().empty() && !copies_[value]) copies_[value] = &emit_.constant(value->initializer());
    }
    for (const Node& node : source.nodes()) fill(emit_.node(node.op(), {}, {}, 0), node);
    Operands outputs;
    for (Value* output : source.outputs()) outputs.emplace_back(copy_of(output));
    return outputs;
  }

 private:
  /// A branch may read outer values. A function that does is broken, and may belong to another model.
  Value* copy_of(Value* value) {
    if (const auto found = copies_.find(value); found != copies_.end()) return found->second;
    return value && arguments_ ? &define(*value, emit_.graph(), value->name) : value;
  }

  Value& define(const Value& value, Graph& graph, std::string_view suffix) {
    return *(copies_[&value] = &graph.new_value(emit_.fresh_name(suffix)));
  }

  void fill(Node& copy, const Node& node) {
    if (!node.name.empty()) copy.name = emit_.fresh_name(node.name);
    copy.extra = node.extra;
    std::vector<Value*> inputs;
    for (Value* input : node.inputs()) inputs.push_back(copy_of(input));
    copy.set_inputs(inputs);

    Attributes attributes;
    for (Attribute attribute : arguments_ ? node.attributes().bound_to(*arguments_) : node.attributes()) {
      if (auto* graph = std::get_if<Graph*>(&attribute.value)) *graph = &copy_subgraph(**graph);
      if (auto* graphs = std::get_if<std::vector<Graph*>>(&attribute.value)) {
        for (Graph*& graph : *graphs) graph = &copy_subgraph(*graph);
      }
      attributes.append(std::move(attribute));
    }
    copy.set_attributes(std::move(attributes));

    for (size_t i = 0; i < node.outputs().size(); ++i) {
      copy.set_output(i, node.output(i) ? &define(*node.output(i), copy.graph(), node.op().type) : nullptr);
    }
  }

  Graph& copy_subgraph(const Graph& source) {
    Graph& graph = emit_.graph().model().new_graph();
    graph.name = source.name;
    graph.extra = source.extra;
    for (const Value* input : source.inputs()) {
      Value& copy = define(*input, graph, input->name);
      copy.annotation = input->annotation;
      graph.add_input(copy);
    }
    for (const Value* value : source.initializers()) {
      (value->is_input() ? *copies_[value] : define(*value, graph, value->name)).set_initializer(value->initializer());
    }
    for (const Node& node : source.nodes()) fill(graph.insert(nullptr, node.op()), node);
    for (size_t i = 0; i < source.outputs().size(); ++i) {
      // An omitted input of the function can only be returned by a branch that is never taken.
      Value* output = copy_of(source.outputs()[i]);
      graph.add_output(output ? *output : graph.new_value(emit_.fresh_name("omitted")), source.output_annotation(i));
    }
    return graph;
  }

  const Attributes* arguments_;
  Emitter& emit_;
  std::unordered_map<const Value*, Value*> copies_;
};

}  // namespace

Operands inline_graph(const Graph& source, std::span<Value* const> inputs, const Attributes* arguments, Emitter& emit) {
  return Copier(arguments, emit).inline_graph(source, inputs);
}

}  // namespace onnxfix
