// A conversion to float16 is judged by the outputs alone, so each kind of output must count.

#include <catch2/catch_test_macros.hpp>

#include "pipeline/repair.h"
#include "rewrite/rewriter.h"
#include "support/scratch.h"

namespace onnxfix {
namespace {

/// A rule claims to round the model, and replaces its Identity by a product with `factor` instead.
Verification verification_of_factor(const std::string& graph, double factor) {
  static double planted = 0;
  planted = factor;
  const Rule rule{.name = "wrong-rounding", .ops = {"Identity"}, .on_node = [](Node& node, Rewriter& rewriter) {
                    rewriter.report(node, "an edit").fix([&] {
                      rewriter.change_precision(DataType::float16);
                      Emitter emit = rewriter.before(node);
                      rewriter.replace(node, {emit("Mul", {node.input(0), emit.scalar(DataType::float32, planted)})});
                    });
                  }};
  const Scratch scratch;
  const std::string header = R"(<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 3]>)";
  const Result result = repair({.input = scratch.write("in.onnxtxt", header + graph)}, std::array{&rule});
  INFO(result.error);
  REQUIRE(result.verification);
  return *result.verification;
}

}  // namespace

TEST_CASE("the error of a rounded model is given as a share of its output") {
  const std::string graph = "g (float[N,4] x) => (float[N,4] y) { h = Identity(x) y = Neg(h) }";
  const Verification close = verification_of_factor(graph, 1.01);
  CHECK(close.verdict == Verdict::equal);
  CHECK(std::abs(close.end_to_end_share.value_or(0) - 0.01) < 1e-4);
  CHECK(verification_of_factor(graph, 1.03).verdict == Verdict::differs);
}

TEST_CASE("labels and maps of a rounded model count too") {
  const std::string labels = "g (float[N,4] x) => (int64[N,1] y) { h = Identity(x) y = ArgMax<axis = 1>(h) }";
  CHECK(verification_of_factor(labels, 1.001).verdict == Verdict::equal);
  CHECK(verification_of_factor(labels, -1).verdict == Verdict::differs);

  const std::string maps = R"(g (float[N,2] x) => (seq(map(int64, float)) y) {
    h = Identity(x)
    y = ai.onnx.ml.ZipMap<classlabels_int64s = [0, 1]>(h)
  })";
  CHECK(verification_of_factor(maps, 1.001).verdict == Verdict::equal);
  CHECK(verification_of_factor(maps, 1.1).verdict == Verdict::differs);
}

TEST_CASE("a few near ties are excused, but not many") {
  const std::string steps = R"(g (float[N,256] x) => (float[N,256] y) <float k = {100}> {
    h = Identity(x)
    m = Mul(h, k)
    y = Floor(m)
  })";
  const Verification few = verification_of_factor(steps, 1.00002);
  CHECK(few.verdict == Verdict::equal);
  CHECK(few.notes.size() == 1);
  CHECK(verification_of_factor(steps, 1.005).verdict == Verdict::differs);
}

}  // namespace onnxfix
