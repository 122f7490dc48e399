#include "ir/clone.h"

#include <ranges>
#include <unordered_map>

namespace onnxfix {

Model::Model(const Model& other)
    : ir_version(other.ir_version),
      opsets(other.opsets),
      producer_name(other.producer_name),
      producer_version(other.producer_version),
      extra(other.extra),
      path(other.path),
      function_storage_(other.function_storage_),
      functions_(other.functions_),
      functions_by_type_(other.functions_by_type_),
      graph_(other.graph_) {
  for (const Value& value : other.values_) values_.emplace_back(value, ShallowCopy());
  for (const Node& node : other.nodes_) nodes_.emplace_back(node, ShallowCopy());
  for (const Graph& graph : other.graphs_) graphs_.emplace_back(graph, ShallowCopy());
}

/// Copies every node, value, graph and function as it is, and then points the copies at each other.
class Cloner {
 public:
  explicit Cloner(const Model& source) : copy_(new Model(source)) {
    for (const auto [graph, twin] : std::views::zip(source.graphs_, copy_->graphs_)) graphs_[&graph] = &twin;
    for (const auto [function, twin] : std::views::zip(source.function_storage_, copy_->function_storage_)) {
      functions_[&function] = &twin;
    }
  }

  std::unique_ptr<Model> finish() && {
    for (Value& value : copy_->values_) relink(value);
    for (Node& node : copy_->nodes_) relink(node);
    for (Graph& graph : copy_->graphs_) relink(graph);
    for (Function& function : copy_->function_storage_) {
      redirect(function.body);
      relink(function.defaults);
    }
    redirect(copy_->graph_);
    redirect(copy_->functions_);
    for (auto& [type, function] : copy_->functions_by_type_) redirect(function);
    return std::move(copy_);
  }

 private:
  Value* twin(const Value& value) const { return &copy_->values_[value.id()]; }
  Node* twin(const Node& node) const { return &copy_->nodes_[node.id()]; }
  Graph* twin(const Graph& graph) const { return graphs_.at(&graph); }
  Function* twin(const Function& function) const { return functions_.at(&function); }

  template <class T>
  void redirect(T*& pointer) const {
    if (pointer) pointer = twin(*pointer);
  }

  template <class T>
  void redirect(std::vector<T*>& pointers) const {
    for (T*& pointer : pointers) redirect(pointer);
  }

  void relink(Value& value) const {
    redirect(value.graph_);
    redirect(value.producer_);
    redirect(value.successor_);
    for (Use& use : value.uses_) redirect(use.node);
  }

  void relink(Node& node) const {
    redirect(node.graph_);
    redirect(node.previous_);
    redirect(node.next_);
    redirect(node.inputs_);
    redirect(node.outputs_);
    if (!node.subgraphs().empty()) relink(node.attributes_);
  }

  void relink(Graph& graph) const {
    graph.model_ = copy_.get();
    redirect(graph.owner_);
    redirect(graph.function_);
    redirect(graph.sink_);
    redirect(graph.first_);
    redirect(graph.last_);
    redirect(graph.inputs_);
    redirect(graph.initializers_);
  }

  void relink(Attributes& attributes) const {
    for (Attribute attribute : std::exchange(attributes, {})) {
      if (auto* graph = std::get_if<Graph*>(&attribute.value)) redirect(*graph);
      if (auto* graphs = std::get_if<std::vector<Graph*>>(&attribute.value)) redirect(*graphs);
      attributes.append(std::move(attribute));
    }
  }

  std::unique_ptr<Model> copy_;
  std::unordered_map<const Graph*, Graph*> graphs_;
  std::unordered_map<const Function*, Function*> functions_;
};

std::unique_ptr<Model> clone(const Model& model) { return Cloner(model).finish(); }

}  // namespace onnxfix
