#include "analysis/analysis.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "schema/checker.h"
#include "support/text_model.h"

namespace onnxfix {

TEST_CASE("types come from the inputs, not from annotations") {
  const auto model = parse_model("g (float[n,3] x) => (int64[7] y) <bool[1] h> { h = Relu(x)  y = Transpose(h) }");
  CHECK(format_as(Analysis().type(value_named(*model, "y"))) == "float[3,n]");
}

TEST_CASE("a shape that is known in part is followed through the ops that move it") {
  const auto model = parse_model(R"(
    g (float[n,3,4] x) => (float[] y) <int64[1] first = {0}, int64[1] rest = {12}, int64[1] last = {2}> {
      shape = Shape(x)
      batch = Gather(shape, first)
      width = Gather(shape, last)
      target = Concat<axis = 0>(batch, rest)
      y = Reshape(x, target)
    })",
                                 14);
  Analysis analysis;
  CHECK(analysis.ints(&value_named(*model, "width")) == Ints{4});
  CHECK_FALSE(analysis.ints(&value_named(*model, "batch")));
  CHECK(format_as(analysis.type(value_named(*model, "y"))) == "float[n,12]");
}

TEST_CASE("neither a default that callers can override nor a random number is a constant") {
  const auto model = parse_model(R"(
    g (float[1] w = {1}) => (float[1] a, float[1] b) <float[1] c = {1}> { a = Neg(w)  b = RandomUniformLike(c) })");
  Analysis analysis;
  CHECK(analysis.constant(value_named(*model, "c")));
  CHECK_FALSE(analysis.constant(value_named(*model, "a")));
  CHECK_FALSE(analysis.constant(value_named(*model, "b")));
}

TEST_CASE("a bad node leaves only its own results unknown") {
  const auto model = parse_model("g (float[2] x, float[3] z) => (float[] a, float[] b) { a = Add(x, z)  b = Neg(z) }");
  Analysis analysis;
  CHECK(analysis.conflict(*value_named(*model, "a").producer()));
  CHECK(format_as(analysis.type(value_named(*model, "a"))) == "float[]");
  CHECK(format_as(analysis.type(value_named(*model, "b"))) == "float[3]");
}

TEST_CASE("the analysis follows an edit") {
  const auto model = parse_model("g (float[2,3] x) => (float[] y) { h = Relu(x)  y = Neg(h) }");
  Analysis analysis;
  CHECK(format_as(analysis.type(value_named(*model, "y"))) == "float[2,3]");
  value_named(*model, "h").producer()->set_op("Transpose");
  analysis.refresh(*model);
  CHECK(format_as(analysis.type(value_named(*model, "y"))) == "float[3,2]");
}

TEST_CASE("a number that libonnx would divide by is checked first") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"g (float[1,4,8] x) => (float[1,4,8] y) { y = Attention<q_num_heads = 2, kv_num_heads = 0>(x, x, x) }",
       "'kv_num_heads' can't be 0"},
      {"g (float[1,4,2,2] x) => (float[1,1,4,4] y) { y = DepthToSpace<blocksize = 4294967296>(x) }",
       "'blocksize' can't be 4294967296"},
      {"g (float[1,1,4] x) => (float[1,1,4] y) { y = MaxPool<kernel_shape = [1], strides = [0]>(x) }",
       "'strides' can't be 0"},
      {"g (float[4] x) => (seq(float[4]) y) <int64 n = {0}> { y = SplitToSequence(x, n) }", "'split' can't be 0"},
  };
  for (const auto& [graph, complaint] : cases) {
    const auto model = parse_model(graph, 23);
    const auto says_so = Catch::Matchers::ContainsSubstring(complaint);
    CHECK_THAT(Analysis().conflict(*value_named(*model, "y").producer()).value_or(""), says_so);
    CHECK_THAT(checker_complaint(*model).value_or(""), says_so);
  }
  const auto overflow = parse_model(
      "g (float[-1,4611686018427387904,2] x) => (float[a,b] y) <int64[2] s = {0, -1}> { y = Reshape(x, s) }");
  CHECK(checker_complaint(*overflow));
}

}  // namespace onnxfix
