#include "rewrite/extract.h"

#include <catch2/catch_test_macros.hpp>

#include "diff/summary_lines.h"
#include "exec/executor.h"
#include "io/encode.h"
#include "io/test_data.h"
#include "ir/clone.h"
#include "ir/invariants.h"
#include "schema/checker.h"
#include "support/text_model.h"

namespace onnxfix {
namespace {

constexpr std::string_view branching = R"(
  g (float[n,4] x, float[2] z, bool c) => (float[n,2] y, float[n,4] other) <float[4] w = {1, 2, 3, 4}> {
    scaled = Mul(x, w)
    left, right = Split<axis = 1>(scaled)
    sum = Add(left, right)
    y = If(c) <then_branch = t () => (float[n,2] a) { a = Add(sum, z) },
               else_branch = e () => (float[n,2] b) { b = Neg(sum) }>
    other = custom.F(x)
  }
  <domain: "custom", opset_import: ["": 13]> F (p) => (q) { q = Relu(p) })";

std::unique_ptr<Model> cut(const Model& model, const Strings& inputs, const Strings& outputs) {
  const auto values = [&](const Strings& names) {
    std::vector<const Value*> found;
    for (const std::string& name : names) found.push_back(&value_named(model, name));
    return found;
  };
  std::unique_ptr<Model> part = extract(model, values(inputs), values(outputs));
  CHECK(broken_invariants(*part).empty());
  CHECK(checker_complaint(*part).value_or("").empty());
  return part;
}

}  // namespace

TEST_CASE("a clone is the same model, and shares no node with it") {
  auto model = parse_model(branching);
  const std::string bytes = encode_model(*model).flatten();
  const std::unique_ptr<Model> copy = clone(*model);
  CHECK(copy->value(value_named(*model, "a").id()).name == "a");

  value_named(*model, "a").producer()->erase();
  model.reset();
  CHECK(encode_model(*copy).flatten() == bytes);
  CHECK(broken_invariants(*copy).empty());
  CHECK(copy->find_function({"F", "custom"})->body->function() == copy->functions().front());
}

TEST_CASE("a part has the inputs that it is given, then those that it still needs") {
  const auto model = parse_model(branching);
  const auto part = cut(*model, {"sum"}, {"y"});
  CHECK(interface_lines(part->graph()) ==
        Strings{"input float[n,2] sum", "input float[2] z", "input bool c", "output float[n,2] y"});
  CHECK(part->graph().node_count() == 1);
  CHECK(part->graph().initializers().empty());
  CHECK(part->functions().empty());
  CHECK(model->graph().node_count() == 5);
}

TEST_CASE("a cut at one output of a node keeps the node for the other") {
  const auto part = cut(*parse_model(branching), {"left"}, {"sum"});
  const Feed feed{{"left", Tensor::of({1, 2}, Floats{10, 20})}, {"x", Tensor::of({1, 4}, Floats{1, 1, 1, 1})}};
  CHECK(Executor().run(part->graph(), feed).front().tensor().doubles() == std::vector<double>{13, 24});
}

TEST_CASE("a model can't be cut within a subgraph") {
  CHECK_THROWS_AS(cut(*parse_model(branching), {}, {"a"}), UsageError);
}

}  // namespace onnxfix
