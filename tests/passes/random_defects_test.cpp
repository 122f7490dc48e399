// Defects hide behind one another, and the driver must reach the same model whatever their mix.

#include <catch2/catch_test_macros.hpp>
#include <set>

#include "exec/executor.h"
#include "io/encode.h"
#include "io/model_file.h"
#include "ir/components.h"
#include "passes/random_model.h"
#include "passes/rules.h"
#include "pipeline/repair.h"
#include "report/text_report.h"
#include "schema/checker.h"
#include "support/scratch.h"

namespace onnxfix {
namespace {

Node& draw_node(const Graph& graph) { return *draw_from(NodeDependencies(graph).nodes); }

void shuffle(Graph& graph) {
  for (int moves = 0; moves < 3; ++moves) graph.move(draw_node(graph), nullptr);
}

/// A repeated name has a meaning only where the nodes are in order.
void compute_in_place(Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const Value* input = node.input(0);
    const bool is_spent = input && input->producer() && &input->graph() == &graph && input->uses().size() == 1;
    if (is_spent && is_sorted(graph) && !node.output()->is_output()) node.output()->name = input->name;
  }
}

void shadow(Graph& graph) {
  const auto shadows = [](const Graph* inner) {
    return inner->owner() && std::ranges::contains(defined_values(*inner), "top", &Value::name);
  };
  if (!graph.owner() || !is_sorted(graph) || std::ranges::any_of(all_graphs(graph.model()), shadows)) return;
  draw_node(graph).output()->name = "top";
}

void repeat_weight(Graph& graph) {
  for (const Value* weight : graph.initializers()) graph.add_initializer(weight->name, weight->initializer());
}

void mangle_attributes(Graph& graph) {
  for (Node& node : graph.nodes()) {
    Attributes mangled;
    for (Attribute attribute : node.attributes()) {
      if (attribute.name == "alpha") attribute.value = *value_as<int64_t>(attribute.value);
      attribute.declared_kind = AttributeKind::undefined;
      mangled.append(std::move(attribute));
    }
    node.set_attributes(std::move(mangled));
  }
}

void annotate_wrongly(Graph& graph) {
  const std::vector<Type> wrong{Type::tensor(DataType::float32, Shape{7, 7, 7}),
                                Type::tensor(DataType::undefined, Dims{}), Type::tensor(DataType::float32, Shape{1, 4}),
                                Type::tensor(DataType::float32, Shape{-1, 4})};
  // A function has no types of its own to be wrong about.
  if (!graph.function()) draw_node(graph).output()->annotation = {draw_from(wrong)};
}

void declare_output_wrongly(Graph& graph) {
  const std::vector<Type> wrong{{}, Type::tensor(DataType::float32), Type::tensor(DataType::float32, Shape{5, 5, 5})};
  if (!graph.function()) graph.output_annotation(graph.outputs().size() - 1).type = draw_from(wrong);
}

std::vector<OpsetImport>& imports(const Graph& graph) {
  return (graph.function() ? graph.function()->opsets : graph.model().opsets).imports;
}

const std::vector<void (*)(Graph&)> defects{
    compute_in_place,
    shadow,
    repeat_weight,
    mangle_attributes,
    annotate_wrongly,
    declare_output_wrongly,
    [](Graph& graph) { graph.name.clear(); },
    [](Graph& graph) { draw_node(graph).name = draw_node(graph).name; },
    [](Graph& graph) { graph.model().ir_version = draw_from(Ints{0, 1, 99}); },
    [](Graph& graph) { imports(graph).front().domain = "ai.onnx"; },
    [](Graph& graph) { imports(graph).insert(imports(graph).begin(), {"", 18}); },
    [](Graph& graph) {
      std::erase_if(imports(graph), [](const OpsetImport& entry) { return entry.domain == "lib"; });
    }};

std::vector<Tensor> outputs_of(const Model& model) {
  const Tensor x = Tensor::of<float>({2, 4}, {0.5, -1, 2, -0.25, 1.5, 0.75, -2, 1});
  std::vector<Tensor> outputs;
  for (const bool c : {false, true}) {
    for (const Datum& output : Executor().run(model.graph(), {{"c", Tensor::scalar(c)}, {"x", x}})) {
      outputs.push_back(output.tensor());
    }
  }
  return outputs;
}

Result repair_file(const std::string& input, const std::string& output) {
  Result result = repair({.input = input, .output = output}, all_rules());
  RC_LOG() << text_report(result, {.verbosity = 1});
  return result;
}

void require_unchanged(const std::string& input, const std::string& output) {
  RC_ASSERT(exit_code(repair_file(input, output).status) == 0);
  RC_ASSERT(Bytes::map(output).view() == Bytes::map(input).view());
}

}  // namespace

TEST_CASE("a random valid model comes out byte for byte") {
  check_property(60, [] {
    const Scratch scratch;
    require_unchanged(scratch.write("in.onnx", encode_model(*RandomModel().model).flatten()), scratch.path("out.onnx"));
  });
}

TEST_CASE("random defects are repaired: the result is valid, computes the same, and is stable") {
  std::set<std::string> fired;
  check_property(300, [&] {
    const auto model = RandomModel().model;
    const std::vector<Tensor> expected = outputs_of(*model);
    const std::vector<Graph*> graphs = all_graphs(*model);
    for (size_t left = draw(3); left > 0; --left) shuffle(*draw_from(graphs));
    for (size_t left = 2 + draw(6); left > 0; --left) draw_from(defects)(*draw_from(graphs));

    const Scratch scratch;
    const std::string output = scratch.path("out.onnx");
    const Result result = repair_file(scratch.write("in.onnx", encode_model(*model).flatten()), output);
    RC_ASSERT(exit_code(result.status) == 0);
    for (const Finding& finding : result.findings) fired.insert(finding.rule);
    const auto repaired = ModelFile(output).read();
    RC_ASSERT(checker_complaint(*repaired).value_or("") == "");
    const bool computes_the_same = outputs_of(*repaired) == expected;
    RC_ASSERT(computes_the_same);
    require_unchanged(output, scratch.path("again.onnx"));
  });
  // A defect that never took hold would have been tested in vain.
  for (const char* rule :
       {"unsorted-nodes", "duplicate-value-name", "duplicate-node-name", "subgraph-shadowing", "malformed-attribute",
        "stale-annotation", "overstated-shape", "negative-dim", "undefined-element-type", "wrong-output-type",
        "missing-output-type", "missing-graph-name", "legacy-header", "ir-version-too-new", "domain-alias",
        "duplicate-opset-import", "missing-opset-import"}) {
    INFO(rule);
    CHECK(fired.contains(rule));
  }
}

}  // namespace onnxfix
