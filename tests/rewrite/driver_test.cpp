#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "io/onnx_text.h"
#include "pipeline/repair.h"
#include "rewrite/rewriter.h"
#include "support/text_model.h"

namespace onnxfix {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view two_nodes = "g (float[n] x) => (float[n] y) { h = Neg(x)  y = Relu(h) }";

std::vector<Finding> apply(Model& model, const std::vector<const Rule*>& rules, RuleSetup setup = {}) {
  Analysis analysis;
  setup.rules = rules;
  return apply_rules(model, analysis, setup);
}

Strings fixed_by(const std::vector<Finding>& findings) {
  Strings rules;
  for (const Finding& finding : findings) {
    if (finding.fixed) rules.push_back(finding.rule);
  }
  return rules;
}

void make_abs(Node& node, Rewriter& rewriter) {
  rewriter.report(node, "found").fix([&] { node.set_op("Abs"); });
}

void make_neg(Node& node, Rewriter& rewriter) {
  rewriter.report(node, "found").fix([&] { node.set_op("Neg"); });
}

/// What the main job says if the rule is its only one.
Result result_with(const Rule& rule) { return repair(*parse_model(two_nodes), {}, std::array{&rule}).result; }

}  // namespace

TEST_CASE("a fix that uncovers work for an earlier phase starts the rules over") {
  const Rule early{.name = "early", .phase = Phase::header, .ops = {"Neg"}, .on_node = make_abs};
  const Rule late{.name = "late", .phase = Phase::conversions, .ops = {"Relu"}, .on_node = make_neg};
  CHECK(fixed_by(apply(*parse_model(two_nodes), {&late, &early})) == Strings{"early", "late", "early"});
}

TEST_CASE("an opt-in rule runs if the target needs it or it is selected") {
  const Rule rule{.name = "extra", .opt_in = OptIn::by_target, .ops = {"Neg"}, .on_node = make_abs};
  CHECK(apply(*parse_model(two_nodes), {&rule}).empty());
  CHECK(apply(*parse_model(two_nodes), {&rule}, {.selection = {.select = {"extra"}}}).size() == 1);
  Conversions conversions;
  conversions.name_target({.name = "npu", .rules = {"extra"}});
  CHECK(apply(*parse_model(two_nodes), {&rule}, {.conversions = conversions}).size() == 1);
}

TEST_CASE("the target lacks what the user rules out, in whichever order the two are given") {
  Conversions conversions;
  conversions.rule_out("Erf");
  conversions.name_target({.name = "npu", .lacks = {.ops = {"Einsum"}}});
  conversions.rule_out("int64");
  CHECK(conversions.target().who_lacks(OpName("Erf")) == "--without");
  CHECK(conversions.target().who_lacks(OpName("Einsum")) == "npu");
  CHECK(conversions.target().lacked_types() == std::vector{DataType::int64});
}

TEST_CASE("a rule gets no trials if the job is to run nothing") {
  const Rule rule{.name = "asks", .on_model = [](Model& model, Rewriter& rewriter) {
                    if (rewriter.trials) rewriter.report(model, "it may run").warning();
                  }};
  CHECK(result_with(rule).findings.size() == 1);
  CHECK(repair(*parse_model(two_nodes), {.verify = false}, std::array{&rule}).result.findings.empty());
}

TEST_CASE("the rules that the driver was handed are tried on a function's calls") {
  static const Rule typed{.name = "float-neg", .ops = {"Neg"}, .on_node = [](Node& node, Rewriter& rewriter) {
                            if (rewriter.analysis.element(*node.input(0)) == DataType::float32)
                              make_abs(node, rewriter);
                          }};
  const Rule asks{.name = "asks", .phase = Phase::conversions, .on_node = [](Node& node, Rewriter& rewriter) {
                    if (!rewriter.model.find_function(node.op())) return;
                    if (const auto found = rewriter.finding_within(node)) rewriter.report(node, "{}", found->rule);
                  }};
  const auto model =
      parse_model(R"(g (float[2] x, int64[2] i) => (float[2] y, int64[2] j) { y = custom.F(x)  j = custom.F(i) }
    <domain: "custom", opset_import: ["": 13]> F (a) => (b) { b = Neg(a) })");
  const std::vector<Finding> findings = apply(*model, {&typed, &asks});
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].location == "main/F(y)");
  CHECK(findings[0].message == "float-neg");
}

TEST_CASE("a bug in a rule is an internal error that names the rule") {
  using Bug = void (*)(Node&, Rewriter&);
  const std::vector<std::pair<Bug, std::string>> bugs{
      {[](Node& node, Rewriter&) { node.name = Strings().at(0); }, "failed at main/Neg(h)"},
      {[](Node& node, Rewriter& rewriter) {
         rewriter.report(node, "found").fix([&] { node.attributes().get<int64_t>("axis"); });
       },
       "the attribute 'axis' is missing"},
      {make_neg, "never finishes"},
      // These three are found by the debug mode, which every test has on.
      {[](Node& node, Rewriter& rewriter) { rewriter.report(node, "found").fix([&] { node.erase(); }); },
       "reads 'h', which has no definition"},
      {[](Node& node, Rewriter& rewriter) {
         rewriter.report(node, "found").fix([&] { node.graph().move(node, nullptr); });
       },
       "has a node before one whose result it reads"},
      {[](Node& node, Rewriter& rewriter) {
         Value& foreign = rewriter.model.new_graph().add_initializer("w", Literal::of(Tensor::scalar(1.0F)));
         rewriter.report(node, "found").fix([&] { node.set_input(0, &foreign); });
       },
       "out of its scope"},
  };
  for (const auto& [bug, symptom] : bugs) {
    const Result result = result_with({.name = "buggy", .ops = {"Neg"}, .on_node = bug});
    CHECK(exit_code(result.status) == 2);
    CHECK_THAT(result.error, ContainsSubstring("internal error") && ContainsSubstring("rule buggy") &&
                                 ContainsSubstring(symptom) && ContainsSubstring("please report"));
  }
}

TEST_CASE("a rule that can't read a node says so, and a conversion fails on it") {
  Rule rule{.name = "reader", .ops = {"Neg"}, .on_node = [](Node& node, Rewriter&) {
              node.attributes().get<int64_t>("axis");
            }};
  const Result result = result_with(rule);
  REQUIRE(result.findings.size() == 1);
  CHECK_THAT(result.findings[0].message, ContainsSubstring("the attribute 'axis' is missing"));
  CHECK(result.status == Status::clean);

  rule.wanted = [](const Conversions&) { return true; };
  CHECK(result_with(rule).status == Status::failed);
}

TEST_CASE("a replacement takes over the old value's name, and what it leaves unused is removed") {
  const Rule rule{.name = "abs", .ops = {"Relu"}, .on_node = [](Node& node, Rewriter& rewriter) {
                    rewriter.report(node, "found").fix([&] {
                      rewriter.replace(node, {rewriter.before(node)("Abs", {rewriter.model.graph().inputs()[0]})});
                    });
                  }};
  const auto model = parse_model(two_nodes);
  apply(*model, {&rule});
  REQUIRE(model->graph().node_count() == 1);
  CHECK(brief_text.node(*model->graph().nodes().begin()) == "y = Abs (x)");
}

}  // namespace onnxfix
