#pragma once

// Valid models, drawn by RapidCheck. Every value is float[n,4], so any value can feed any node.

#include <memory>

#include "ir/walk.h"
#include "support/property.h"

namespace onnxfix {

/// Takes a boolean `c` and the data `x`. Its first node gives the output `top`, which nothing else reads.
class RandomModel {
 public:
  std::unique_ptr<Model> model = std::make_unique<Model>();

  RandomModel() {
    model->ir_version = 8;
    model->opsets = opsets();
    for (size_t left = draw(3); left > 0; --left) add_function();
    Graph& main = model->graph();
    main.name = "main";
    condition_ = &input(main, "c", Type::tensor(DataType::boolean, Dims{}));
    Value& x = input(main, "x", data_type());
    main.add_output(main.insert(nullptr, "Neg", {&x}).add_output("top"), {data_type()});
    fill(main, {&x}, 2);
  }

 private:
  using Values = std::vector<Value*>;

  static Type data_type() { return Type::tensor(DataType::float32, Dims{Dim::named("n"), 4}); }
  static Opsets opsets() { return {{{"", 17}, {"lib", 1}}}; }
  std::string fresh() { return fmt::format("v{}", names_++); }

  static Value& input(Graph& graph, std::string name, Type type) {
    Value& value = graph.new_value(std::move(name));
    value.annotation = {std::move(type)};
    graph.add_input(value);
    return value;
  }

  Value& emit(Graph& graph, OpName op, Values inputs, Attributes attributes = {}) {
    Node& node = graph.insert(nullptr, std::move(op), std::move(inputs), std::move(attributes));
    node.name = fresh();
    return node.add_output(fresh());
  }

  Value& constant(Graph& graph, const Tensor& tensor) {
    if (graph.is_main()) return graph.add_initializer(fresh(), Literal::of(tensor));
    return emit(graph, "Constant", {}, {{"value", Literal::of(tensor)}});
  }

  void add_function() {
    Function& function = model->add_function({fresh(), "lib"});
    function.opsets = opsets();
    condition_ = &function.body->new_value(fresh());
    function.body->add_input(*condition_);
    function.body->add_input(function.body->new_value(fresh()));
    fill(*function.body, {function.body->inputs()[1]}, 1);
    callable_.push_back(function.name);
  }

  /// Each node reads the one before it, so that all of them reach the output.
  void fill(Graph& graph, Values visible, int depth) {
    for (size_t left = 1 + draw(4); left > 0; --left) visible.push_back(&add_node(graph, visible, depth));
    graph.add_output(*visible.back(), {data_type()});
  }

  Graph* subgraph() {
    Graph& graph = model->new_graph();
    graph.name = fresh();
    return &graph;
  }

  Value& add_node(Graph& graph, const Values& visible, int depth) {
    Value* last = visible.back();
    switch (draw(depth > 0 ? 7 : 5)) {
      case 0: return emit(graph, "Elu", {last}, {{"alpha", static_cast<float>(1 + draw(3))}});
      case 1: return emit(graph, "Softmax", {last}, {{"axis", static_cast<int64_t>(draw(2))}});
      case 2: return emit(graph, "Sub", {last, draw_from(visible)});
      case 3: return emit(graph, "Mul", {last, &constant(graph, Tensor::list(Floats{1, -2, 0.5, 0.25}))});
      case 4:
        return callable_.empty() ? emit(graph, "Tanh", {last}) : emit(graph, draw_from(callable_), {condition_, last});
      case 5: {
        const std::array branches{subgraph(), subgraph()};
        for (Graph* branch : branches) fill(*branch, visible, depth - 1);
        return emit(graph, "If", {condition_}, {{"then_branch", branches[0]}, {"else_branch", branches[1]}});
      }
      default: return add_loop(graph, visible, depth);
    }
  }

  Value& add_loop(Graph& graph, Values visible, int depth) {
    Value* start = visible.back();
    Graph* body = subgraph();
    const Type flag = Type::tensor(DataType::boolean, Dims{});
    input(*body, fresh(), Type::tensor(DataType::int64, Dims{}));
    body->add_output(emit(*body, "Identity", {&input(*body, fresh(), flag)}), {flag});
    visible.push_back(&input(*body, fresh(), data_type()));
    fill(*body, visible, depth - 1);
    const Values inputs{&constant(graph, Tensor::scalar(int64_t{2})), &constant(graph, Tensor::scalar(true)), start};
    return emit(graph, "Loop", inputs, {{"body", body}});
  }

  Value* condition_ = nullptr;
  std::vector<OpName> callable_;
  int names_ = 0;
};

}  // namespace onnxfix
