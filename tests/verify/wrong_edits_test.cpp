// The verification of an edited interface must be able to fail. Each test spoils what the real rules have made.

#include <catch2/catch_test_macros.hpp>

#include "passes/rules.h"
#include "pipeline/repair.h"
#include "rewrite/interface_edits.h"
#include "rewrite/rewriter.h"
#include "support/scratch.h"

namespace onnxfix {
namespace {

using Spoiler = std::function<void(Graph&)>;

/// The cube has the same shape in every layout.
constexpr std::string_view two_layers = R"(
  g (float[3,3,3] x, float[3,3,3] z, float k) => (float[3,3,3] y, float[3,3,3] other) <float w = {2}> {
    a = Sub(x, z)
    b = Mul(a, w)
    y = Add(b, k)
    other = Neg(a)
  })";

Verdict verdict_after(const InterfaceEdits& edits, const Spoiler& spoil) {
  static Spoiler spoiler;
  spoiler = spoil;
  const Rule wrong{.name = "wrong-rule", .phase = Phase::interface, .on_model = [](Model& model, Rewriter& rewriter) {
                     rewriter.report(model, "an edit").fix([&] { spoiler(model.graph()); });
                   }};
  std::vector<const Rule*> rules;
  std::ranges::copy_if(all_rules(), std::back_inserter(rules),
                       [](const Rule* rule) { return rule->phase == Phase::interface; });
  rules.push_back(&wrong);

  const Scratch scratch;
  Job job{.input = scratch.write("in.onnxtxt", model_text(two_layers)), .output = scratch.path("out.onnx")};
  job.conversions.edits = edits;
  const Result result = repair(job, rules);
  INFO(result.error);
  REQUIRE(result.verification);
  CHECK(result.written == (result.verification->verdict == Verdict::equal));
  return result.verification->verdict;
}

void expect_edit_caught(const InterfaceEdits& edits, const Spoiler& spoil) {
  CHECK(format_as(verdict_after(edits, [](Graph&) {})) == "equal");
  CHECK(format_as(verdict_after(edits, spoil)) == "differs");
}

Node& first_node(Graph& graph, std::string_view op) {
  const std::vector<Node*> nodes = nodes_within(graph);
  return **std::ranges::find_if(nodes, [&](const Node* node) { return node->is(op); });
}

}  // namespace

TEST_CASE("a port that is transposed the wrong way round is caught") {
  const auto turn_to = [](const Ints& order) {
    return [=](Graph& graph) { first_node(graph, "Transpose").set_attribute("perm", order); };
  };
  expect_edit_caught({.transposes = {{"x", {1, 2, 0}}}}, turn_to({1, 2, 0}));
  expect_edit_caught({.transposes = {{"y", {1, 2, 0}}}}, turn_to({2, 0, 1}));
}

TEST_CASE("a port that is converted by way of a narrower type is caught") {
  const auto add_detour = [](Graph& graph) {
    Node& cast = first_node(graph, "Cast");
    cast.set_input(0, &graph.insert(&cast, "Cast", {cast.input(0)}, {{"to", int64_t{10}}}).add_output("half"));
  };
  expect_edit_caught({.types = {{"x", DataType::float64}}}, add_detour);
  expect_edit_caught({.types = {{"y", DataType::float64}}}, add_detour);
}

TEST_CASE("a reader that goes around the adapter is caught") {
  expect_edit_caught({.transposes = {{"x", {1, 2, 0}}}},
                     [](Graph& graph) { first_node(graph, "Sub").set_input(0, graph.inputs()[0]); });
}

TEST_CASE("an input that is bound to another value is caught") {
  expect_edit_caught({.bindings = {{"k", "3"}}},
                     [](Graph& graph) { find_value(graph, "k")->set_initializer(Literal::of(Tensor::scalar(4.0F))); });
}

TEST_CASE("names that go to the wrong ports are caught") {
  const auto swap_inputs = [](Graph& graph) {
    std::swap(graph.inputs()[0]->name, graph.inputs()[1]->name);
    graph.set_inputs({graph.inputs()[1], graph.inputs()[0], graph.inputs()[2]});
  };
  expect_edit_caught({.renames = {{"x", "z"}, {"z", "x"}}}, swap_inputs);
  expect_edit_caught({.renames = {{"y", "sum"}}}, [](Graph& graph) { graph.outputs()[1]->name = "another"; });
}

TEST_CASE("a cut at the wrong value is caught") {
  expect_edit_caught({.outputs = {"b"}}, [](Graph& graph) {
    Value& earlier = *find_value(graph, "a");
    std::swap(earlier.name, graph.outputs()[0]->name);
    graph.set_output(0, earlier);
  });
  expect_edit_caught({.outputs = {"other", "y"}}, [](Graph& graph) {
    Value& first = *graph.outputs()[0];
    graph.set_output(0, *graph.outputs()[1]);
    graph.set_output(1, first);
  });
}

TEST_CASE("a change within the part that a cut keeps is caught") {
  expect_edit_caught({.inputs = {"a"}}, [](Graph& graph) { first_node(graph, "Mul").set_op("Div"); });
  expect_edit_caught({.inputs = {"a"}},
                     [](Graph& graph) { find_value(graph, "w")->set_initializer(Literal::of(Tensor::scalar(3.0F))); });
}

}  // namespace onnxfix
