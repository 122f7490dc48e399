// Verification must be able to fail. Each test plugs in a rule that is wrong on purpose.

#include <catch2/catch_test_macros.hpp>

#include "io/model_file.h"
#include "ir/clone.h"
#include "pipeline/repair.h"
#include "rewrite/rewriter.h"
#include "support/scratch.h"
#include "verify/verify.h"

namespace onnxfix {
namespace {

using Edit = std::function<void(Node&, Rewriter&)>;

/// Applies `edit` once, to the node that produces `target`.
Result repair_with(const Scratch& scratch, const std::string& text, const std::string& target, const Edit& edit) {
  static std::function<void(Node&, Rewriter&)> callback;
  bool done = false;
  callback = [&](Node& node, Rewriter& rewriter) {
    if (node.output()->name != target || std::exchange(done, true)) return;
    rewriter.report(node, "an edit").fix([&] { edit(node, rewriter); });
  };
  const Rule rule{.name = "wrong-rule", .on_node = [](Node& node, Rewriter& rewriter) { callback(node, rewriter); }};
  const std::vector rules{&rule};
  return repair({.input = scratch.write("in.onnxtxt", text), .output = scratch.path("out.onnx")}, rules);
}

void expect_caught(const std::string& text, const std::string& target, const Edit& edit) {
  const Scratch scratch;
  const Result result = repair_with(scratch, text, target, edit);
  INFO(result.error);
  REQUIRE(result.verification);
  INFO(result.verification->reason);
  CHECK(format_as(result.verification->verdict) == "differs");
  CHECK(result.verification->rules == Strings{"wrong-rule"});
  CHECK(result.status == Status::failed);
  CHECK(scratch.file_count() == 1);
}

Edit end_at(int64_t end) {
  return [=](Node& slice, Rewriter& rewriter) { slice.set_input(2, &rewriter.before(slice).ints({end})); };
}

Edit become(const char* op) {
  return [=](Node& node, Rewriter&) { node.set_op(op); };
}

std::string slice_of(std::string_view dim) {
  return model_text(fmt::format(R"(
    g (float[{}] x) => (float[m] y) <int64[1] s = {{1}}, int64[1] e = {{9223372036854775807}}> {{ y = Slice(x, s, e) }})",
                                dim));
}

constexpr std::string_view after_nms = R"(
  g (float[1,8,4] boxes, float[1,1,8] scores) => (float[k,3] y) <int64[1] most = {5}, float[1] iou = {0.5}, float[1] least = {1000}> {
    found = NonMaxSuppression(boxes, scores, most, iou, least)
    numbers = Cast<to = 1>(found)
    y = Neg(numbers)
  })";

}  // namespace

TEST_CASE("an off-by-one clamp is caught") { expect_caught(slice_of("5"), "y", end_at(4)); }

TEST_CASE("a clamp that is only right at some sizes is caught") {
  for (const int64_t end : {5, 9, 100, 65536}) expect_caught(slice_of("n"), "y", end_at(end));
}

TEST_CASE("a freed batch whose samples get mixed is caught") {
  const std::string text = model_text(R"(
    g (float[n,6] x) => (float[n,3,2] y) <int64[3] s = {1, 2, 3}> { h = Reshape(x, s) y = Transpose<perm = [0, 2, 1]>(h) })");
  // Each is right for one sample. The first has the right shape for any number, and the last one fails.
  expect_caught(text, "h", [](Node& reshape, Rewriter& rewriter) {
    Emitter emit = rewriter.before(reshape);
    rewriter.replace(reshape, {emit("Reshape", {emit("Transpose", {reshape.input(0)}), emit.ints({-1, 2, 3})})});
    rewriter.free({"x", 0, 1, "n", true});
  });
  for (const Ints& target : {Ints{1, 2, -1}, Ints{1, 2, 3}}) {
    expect_caught(text, "h", [&](Node& reshape, Rewriter& rewriter) {
      reshape.set_input(1, &rewriter.before(reshape).ints(target));
      rewriter.free({"x", 0, 1, "n", true});
    });
  }
}

TEST_CASE("a dropped Concat input that is not empty is caught") {
  expect_caught(model_text("g (float[n] x) => (float[m] y) <float[1] c = {0}> { y = Concat<axis = 0>(x, c) }"), "y",
                [](Node& concat, Rewriter&) { concat.set_inputs({concat.input(0)}); });
}

TEST_CASE("a wrong edit in a Loop body is caught") {
  expect_caught(model_text(R"(
    g (float[5] x) => (float[5] y) <int64 n = {3}> {
      y = Loop(n, "", x) <body = b (int64 i, bool c, float[5] old) => (bool more, float[5] new) {
        more = Identity(c)
        new = Add(old, x)
      }>
    })"),
                "new", become("Sub"));
}

TEST_CASE("a wrong edit in a branch that is never taken is caught") {
  expect_caught(model_text(R"(
    g (float[5] x) => (float[5] y) <float far = {1e30}> {
      top = ReduceMax<keepdims = 0>(x)
      bounded = Tanh(top)
      never = Greater(bounded, far)
      y = If(never) <then_branch = t () => (float[5] a) { a = Relu(x) }, else_branch = e () => (float[5] b) { b = Neg(x) }>
    })"),
                "a", become("Abs"));
}

TEST_CASE("a wrong edit after a NonMaxSuppression that finds nothing is caught") {
  expect_caught(model_text(after_nms), "y", become("Abs"));
}

TEST_CASE("a wrong edit behind a custom op is caught") {
  expect_caught(model_text("g (float[5] x) => (float[5] y) { h = custom.Magic(x) y = Relu(h) }"), "y", become("Abs"));
}

TEST_CASE("a wrong edit in a function is caught") {
  expect_caught(model_text(R"(g (float[5] x) => (float[5] y) { y = custom.F(x) }
    <domain: "custom", opset_import: ["": 13]> F (a) => (b) { b = Relu(a) })"),
                "b", become("Abs"));
}

TEST_CASE("a wrong activation is caught where all values are near 1e-9") {
  expect_caught(
      model_text("g (float[9] x) => (float[9] y) <float tiny = {1e-9}> { small = Mul(x, tiny) y = Relu(small) }"), "y",
      become("LeakyRelu"));
}

TEST_CASE("an opset restamped under a Softmax is caught") {
  expect_caught(model_text("g (float[2,3,4] x) => (float[2,3,4] y) { y = Softmax<axis = 1>(x) }", 11), "y",
                [](Node&, Rewriter& rewriter) { rewriter.model.opsets.set("", 13); });
}

TEST_CASE("a weight written from the wrong offset is caught") {
  const std::string text = model_text(R"(
    g (float[3] x) => (float[3] y) <float[3] w = {1, 2, 3}> { y = Mul(x, w) })");
  expect_caught(text, "y", [](Node& mul, Rewriter&) {
    auto shifted = std::make_shared<Literal>(*mul.input(1)->initializer());
    shifted->payloads[0].bytes = Tensor::list(Floats{1, 2, 3, 4}).bytes().slice(4, 12);
    mul.input(1)->set_initializer(shifted);
  });
}

TEST_CASE("a renamed output is caught") {
  expect_caught(model_text("g (float[5] x) => (float[5] y) { y = Relu(x) }"), "y",
                [](Node& node, Rewriter&) { node.output()->name = "z"; });
}

TEST_CASE("a change to the interface that was not declared is caught, whatever else was") {
  using Kind = PortChange::Kind;
  const std::string text = model_text(R"(
    g (float[n,4] x, float[4] z, float[1] w = {2}) => (float[n,4] y, float[4] v) { y = Mul(x, w)  v = Relu(z) })");
  const std::vector<std::function<void(Graph&)>> edits{
      [](Graph& graph) { graph.inputs()[0]->annotation->type.dims->front() = Dim::named("batch"); },
      [](Graph& graph) { graph.output_annotation(0).type.dims->front() = Dim::named("batch"); },
      [](Graph& graph) { graph.output_annotation(0).type.dims->back() = Dim(); },
      [](Graph& graph) { graph.set_inputs({graph.inputs()[1], graph.inputs()[0], graph.inputs()[2]}); },
      [](Graph& graph) { graph.set_inputs({graph.inputs()[0], graph.inputs()[1]}); },
      [](Graph& graph) { graph.erase_output(1); },
      [](Graph& graph) { graph.add_output(*graph.outputs()[1], graph.output_annotation(1)); },
  };
  for (const auto& edit : edits) {
    expect_caught(text, "y", [&](Node& node, Rewriter& rewriter) {
      rewriter.change_input("z", Kind::shape);
      rewriter.change_output("y", Kind::type);
      edit(node.graph());
    });
  }
}

TEST_CASE("a declared change to the interface passes") {
  const Scratch scratch;
  const std::string text = model_text("g (float[5] x) => (float[5] y) { y = Relu(x) }");
  const Result result = repair_with(scratch, text, "y", [](Node& node, Rewriter& rewriter) {
    rewriter.change_output("y", PortChange::Kind::renamed, "z");
    node.output()->name = "z";
  });
  CHECK(result.status == Status::repaired);
}

TEST_CASE("a name that binds to another value once it is written is caught") {
  expect_caught(model_text(R"(
    g (bool p, float[5] x) => (float[5] y) <int64 n = {2}> {
      r = Relu(x)
      y = Loop(n, "", x) <body = b (int64 i, bool c, float[5] old) => (bool more, float[5] new) {
        more = Identity(c)
        new = Add(old, r)
      }>
    })"),
                "new", [](Node& add, Rewriter&) {
                  add.input(0)->name = "r";
                  add.set_op("Add");
                });
}

TEST_CASE("an edit that is wrong only on hard values is caught") {
  const auto replace_by = [](const std::function<Value&(Emitter&, Value&)>& draw) -> Edit {
    return [draw](Node& node, Rewriter& rewriter) {
      Emitter emit = rewriter.before(node);
      rewriter.replace(node, {draw(emit, *node.input(0))});
    };
  };
  const auto one_node = [](std::string_view from, std::string_view to, std::string_view node) {
    return model_text(fmt::format("g ({}[n,4] x) => ({}[n,4] y) {{ y = {} }}", from, to, node));
  };
  SECTION("an overflow") {
    expect_caught(one_node("float", "float", "Softplus(x)"), "y", replace_by([](Emitter& s, Value& x) -> Value& {
                    return s("Log", {s("Add", {s("Exp", {x}), s.like(x, 1)})});
                  }));
  }
  SECTION("a NaN that compares the other way") {
    expect_caught(one_node("float", "bool", "GreaterOrEqual(x, x)"), "y",
                  replace_by([](Emitter& s, Value& x) -> Value& { return s("Not", {s("Less", {x, x})}); }));
  }
  SECTION("a division by zero") {
    expect_caught(one_node("float", "float", "Sign(x)"), "y",
                  replace_by([](Emitter& s, Value& x) -> Value& { return s("Div", {x, s("Abs", {x})}); }));
  }
  SECTION("integers that go through a double") {
    expect_caught(one_node("int64", "int64", "Neg(x)"), "y", replace_by([](Emitter& s, Value& x) -> Value& {
                    return s.cast(s("Neg", {s.cast(x, DataType::float64)}), DataType::int64);
                  }));
  }
}

TEST_CASE("an edit that is wrong only for a dim of 0 or 1 is caught") {
  const std::string text = model_text("g (float[2,3,n] x) => (float[2,3,n] y) { y = Relu(x) }");
  expect_caught(text, "y", [](Node& relu, Rewriter& rewriter) {
    Emitter emit = rewriter.before(relu);
    Value& rows = emit("Relu", {emit("Flatten", {relu.input(0)})});
    rewriter.replace(relu, {emit("Reshape", {rows, emit("Shape", {relu.input(0)})})});
  });
  expect_caught(text, "y", [](Node& relu, Rewriter& rewriter) {
    relu.set_input(0, &rewriter.before(relu)("Squeeze", {relu.input(0)}));
  });
}

TEST_CASE("a wrong conversion of types is caught") {
  // In uint8, 200 + 200 is 144. Narrowing the wide sum before comparing would hide that it is now 400.
  const Scratch scratch;
  const Rule rule{.name = "wrong-rule", .meaning = Meaning::converted, .on_node = [](Node& node, Rewriter& rewriter) {
                    const Attribute* to = node.attributes().find("to");
                    if (!to || value_as<int64_t>(to->value) != 2) return;
                    rewriter.report(node, "widened").fix([&] { node.set_attribute("to", int64_t{6}); });
                  }};
  const std::string text = model_text(
      "g (int64[n] x) => (int64[n] y) { small = Cast<to = 2>(x) sum = Add(small, small) y = Cast<to = 7>(sum) }", 14);
  const Result result = repair({.input = scratch.write("in.onnxtxt", text)}, std::vector{&rule});
  REQUIRE(result.verification);
  CHECK(format_as(result.verification->verdict) == "differs");
}

TEST_CASE("a supplied meaning that can't run is not written") {
  const Scratch scratch;
  const Rule rule{.name = "wrong-rule", .meaning = Meaning::supplied, .on_node = [](Node& node, Rewriter& rewriter) {
                    if (!node.is("Take")) return;
                    rewriter.report(node, "a guess").fix([&] { node.set_op("GatherElements"); });
                  }};
  const std::string text = model_text("g (float[3] x) => (float[1] y) <int64[1] i = {7}> { y = Take(x, i) }");
  const Job job{.input = scratch.write("in.onnxtxt", text), .output = scratch.path("out.onnx")};
  CHECK(repair(job, std::vector{&rule}).status == Status::failed);
  CHECK(scratch.file_count() == 1);
}

TEST_CASE("a false shape that an edit declares is caught") {
  const std::string text = model_text(R"(
    g (float[9] x) => (int64[1,k] y) <int64[1,k] found> { found = NonZero(x) y = Neg(found) })");
  expect_caught(text, "found", [](Node& node, Rewriter&) { node.output()->annotation->type.dims = Dims{1, 2}; });
}

TEST_CASE("a false element type that an edit declares is caught") {
  // The ONNX checker would object first, so this asks verification alone.
  const std::string text = model_text("g (float[9] x) => (float[9] y) <float[9] t> { t = Relu(x) y = Neg(t) }");
  const Scratch scratch;
  const std::unique_ptr<Model> original = ModelFile(scratch.write("in.onnxtxt", text)).read();
  const std::unique_ptr<Model> edited = clone(*original);
  edited->graph().nodes().begin().node->output()->annotation->type.element = DataType::int32;
  Analysis analysis;
  CHECK(format_as(verify({Lineage(*original, *edited, *edited), analysis, {}, {}}).verdict) == "differs");
}

TEST_CASE("a right edit passes, even where the whole model shows nothing") {
  const Scratch scratch;
  const Result result = repair_with(scratch, model_text(after_nms), "y", [](Node& node, Rewriter& rewriter) {
    Emitter emit = rewriter.before(node);
    rewriter.replace(node, {emit("Mul", {node.input(0), emit.like(*node.input(0), -1)})});
  });
  REQUIRE(result.verification);
  CHECK(format_as(result.verification->verdict) == "equal");
  CHECK(result.written);
}

TEST_CASE("an edit that can't be exercised is not written") {
  const Scratch scratch;
  const Result result = repair_with(scratch, model_text("g (float[5] x) => (float[5] y) { y = custom.Magic(x) }"), "y",
                                    [](Node& node, Rewriter&) { node.set_attribute("level", 2); });
  REQUIRE(result.verification);
  CHECK(format_as(result.verification->verdict) == "unverified");
  CHECK(scratch.file_count() == 1);
}

}  // namespace onnxfix
