// What the standard's own tests leave out: old versions, lenient readings, extreme values and bad input.

#include <fmt/ranges.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/budget.h"
#include "exec/executor.h"
#include "exec/reduction.h"
#include "io/decode.h"
#include "io/text_format.h"
#include "ir/cast.h"
#include "support/scratch.h"

namespace onnxfix {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The value `y` that some nodes compute from some initializers.
Tensor compute(int opset, std::string_view initializers, std::string_view nodes, uint64_t seed = 0) {
  const std::string graph = fmt::format("g () => (y) <{}> {{ {} }}", initializers, nodes);
  const auto model = decode_model(Bytes(text_to_binary(model_text(graph, opset), Format::onnx_text)));
  return Executor(seed).run(model->graph(), {}).at(0).tensor();
}

/// "float[2] 1 2"
std::string run(int opset, std::string_view initializers, std::string_view nodes) {
  const Tensor y = compute(opset, initializers, nodes), texts = cast(y, DataType::string);
  return fmt::format("{}{}{}", y, y.size() > 0 ? " " : "", fmt::join(texts.values<std::string>(), " "));
}

constexpr auto matrix = "float[2,3] x = {1,2,3,4,5,6}";

std::string on_matrix(int opset, std::string_view initializers, std::string_view nodes) {
  return run(opset, initializers.empty() ? matrix : fmt::format("{}, {}", matrix, initializers), nodes);
}

TEST_CASE("old versions keep their own meaning", "[tensor ops]") {
  CHECK(on_matrix(6, "float[2] b = {10,20}", "y = Add<broadcast=1, axis=0>(x, b)") == "float[2,3] 11 12 13 24 25 26");
  CHECK(on_matrix(6, "float[2] b = {2,5}", "y = Greater<broadcast=1, axis=0>(x, b)") == "bool[2,3] 0 0 1 0 0 1");
  CHECK(on_matrix(1, "", R"(y = Cast<to="INT32">(x))") == "int32[2,3] 1 2 3 4 5 6");
  CHECK(on_matrix(1, "", "y = Concat(x, x)") == "float[2,6] 1 2 3 1 2 3 4 5 6 4 5 6");
  CHECK(on_matrix(1, "float n = {2}, float a = {0}", "y = Tile(x, n, a)") == "float[4,3] 1 2 3 4 5 6 1 2 3 4 5 6");
  CHECK(on_matrix(1, "", "y = Pad<paddings=[0,1,0,0], value=9.0>(x)") == "float[2,4] 9 1 2 3 9 4 5 6");
  CHECK(on_matrix(9, "", "z, y = Dropout(x)") == "float[2,3] 1 1 1 1 1 1");
  CHECK(on_matrix(10, "", "z, y = Dropout(x)") == "bool[2,3] 1 1 1 1 1 1");

  const auto* slopes = "float[1,2,2] x = {-1,-1,-1,-1}, float[2] s = {2,3}";
  CHECK(run(6, slopes, "y = PRelu(x, s)") == "float[1,2,2] -2 -2 -3 -3");
  CHECK(run(7, slopes, "y = PRelu(x, s)") == "float[1,2,2] -2 -3 -2 -3");
}

TEST_CASE("the removed experimental ops run", "[tensor ops]") {
  const auto* image = "float[1,2,2,2] x = {1,2,3,4,5,6,7,8}";
  CHECK(run(8, image, "y = ImageScaler<scale=2.0, bias=[0.0,1.0]>(x)") == "float[1,2,2,2] 2 4 6 8 11 13 15 17");
  CHECK(run(8, image, "y = Crop<border=[1,0,0,1]>(x)") == "float[1,2,1,1] 2 6");
  CHECK(run(8, image, "y = Crop<border=[0,1,0,0], scale=[1,2]>(x)") == "float[1,2,1,2] 3 4 7 8");
  CHECK(on_matrix(8, "", "y = Affine<alpha=2.0, beta=1.0>(x)") == "float[2,3] 3 5 7 9 11 13");
  CHECK(run(8, "int64[1] s = {1}", "y = ConstantFill<input_as_shape=1, extra_shape=[2], value=7.0, dtype=6>(s)") ==
        "int32[1,2] 7 7");
  CHECK(run(8, "", "y = GivenTensorFill<shape=[2,1], values=[3.0,4.0]>()") == "float[2,1] 3 4");
}

TEST_CASE("an operand may be an attribute or an input at any opset", "[tensor ops]") {
  for (const int opset : {9, 18}) {
    CHECK(on_matrix(opset, "", "y = ReduceSum<axes=[1], keepdims=0>(x)") == "float[2] 6 15");
    CHECK(on_matrix(opset, "float a = {1}", "y = ReduceSum<keepdims=0>(x, a)") == "float[2] 6 15");
    CHECK(on_matrix(opset, "", "y = Slice<starts=[2], ends=[3], axes=[1]>(x)") == "float[2,1] 3 6");
    CHECK(on_matrix(opset, "", "y, i = TopK<k=1>(x)") == "float[2,1] 3 6");
    CHECK(on_matrix(opset, "float[1] low = {4}", "y = Clip(x, low)") == "float[2,3] 4 4 4 4 5 6");
    CHECK(run(opset, "int8[2] x = {-5,127}", "y = Clip<min=0.0, max=1e30>(x)") == "int8[2] 0 127");
  }
}

TEST_CASE("Concat skips only what adds nothing", "[tensor ops]") {
  const std::string unchanged = "float[2,3] 1 2 3 4 5 6";
  CHECK(on_matrix(13, "", R"(y = Concat<axis=1>(x, ""))") == unchanged);
  CHECK(on_matrix(13, "int64[2,0] e = {}", "y = Concat<axis=1>(e, x)") == unchanged);
  CHECK(on_matrix(13, "int64[0] e = {}", "y = Concat<axis=1>(e, x)") == unchanged);
  CHECK(on_matrix(13, "float[5,0] e = {}", "y = Concat<axis=1>(x, e)") ==
        on_matrix(13, "float[0] e = {}", "y = Identity(x)"));
  CHECK_THROWS_AS(on_matrix(13, "float[0,3] e = {}", "y = Concat<axis=1>(x, e)"), Invalid);
}

TEST_CASE("operands of different types are never promoted", "[tensor ops]") {
  for (const auto* op : {"Add", "Max", "Less", "PRelu", "Clip"}) {
    CHECK_THROWS_WITH(on_matrix(14, "float16 h = {0}", fmt::format("y = {}(x, h)", op)),
                      ContainsSubstring("the types float and float16 differ"));
  }
  CHECK(run(15, "float x = {3}, float16 two = {16384}", "y = Pow(x, two)") == "float[] 9");
}

TEST_CASE("Slice takes any bounds", "[tensor ops]") {
  const auto sliced = [](int64_t start, int64_t end, int64_t step) {
    return run(13,
               fmt::format("int32[3] x = {{1,2,3}}, int64[1] s = {{{}}}, int64[1] e = {{{}}}, int64[1] k = {{{}}}",
                           start, end, step),
               R"(y = Slice(x, s, e, "", k))");
  };
  CHECK(sliced(-1, INT64_MIN, -1) == "int32[3] 3 2 1");
  CHECK(sliced(-1, INT64_MAX, -1) == "int32[3] 3 2 1");
  CHECK(sliced(-1, INT32_MAX, -1) == "int32[3] 3 2 1");
  CHECK(sliced(-1, 1000, -1) == "int32[0]");
  CHECK(sliced(INT64_MAX, INT64_MIN, INT64_MIN) == "int32[1] 3");
  CHECK(sliced(INT64_MIN, INT64_MAX, INT64_MAX) == "int32[1] 1");
}

TEST_CASE("integers wrap and stay exact", "[tensor ops]") {
  const auto* extremes = "int32 least = {-2147483648}, int32 minus = {-1}";
  CHECK(run(14, extremes, "y = Div(least, minus)") == "int32[] -2147483648");
  CHECK(run(14, extremes, "y = Mod(least, minus)") == "int32[] 0");
  CHECK(run(14, extremes, "y = Add(least, minus)") == "int32[] 2147483647");
  CHECK(run(15, "int64 x = {2000000011}, int64 n = {2}", "y = Pow(x, n)") == "int64[] 4000000044000000121");
  CHECK(run(15, "int64[3] x = {-1,1,2}, int64 n = {-3}", "y = Pow(x, n)") == "int64[3] -1 1 0");
  CHECK(run(11, "uint32 x = {1}, uint32 n = {32}", R"(y = BitShift<direction="LEFT">(x, n))") == "uint32[] 0");
  CHECK(run(11, "int64 a = {-9223372036854775807}, int64 b = {9223372036854775807}", "y = Range(a, b, b)") ==
        "int64[2] -9223372036854775807 0");
}

TEST_CASE("NaN is not lost", "[tensor ops]") {
  const auto after_nan = [](std::string_view node) {
    return run(13, "float[3] a = {1,0,2}, float[3] b = {1,0,1}, int64[1] k = {3}",
               fmt::format("x = Div(a, b) {}", node));
  };
  CHECK(after_nan("y = Relu(x)") == "float[3] 1 NaN 2");
  CHECK(after_nan("y = Min(b, x)") == "float[3] 1 NaN 1");
  CHECK(after_nan("y = ReduceMax(x)") == "float[1] NaN");
  CHECK(after_nan("y = TopK(x, k)") == "float[3] NaN 2 1");
  for (const auto* op : {"Tanh", "Erf", "Exp", "Sigmoid", "Sign", "HardSigmoid"}) {
    CHECK(after_nan(fmt::format("z = {}(x) y = IsNaN(z)", op)) == "bool[3] 0 1 0");
  }
}

TEST_CASE("bad operands are errors that name the cause", "[tensor ops]") {
  const auto fails = [](std::string_view initializers, std::string_view nodes, const std::string& cause) {
    CHECK_THROWS_WITH(on_matrix(18, initializers, nodes), ContainsSubstring(cause));
  };
  fails("int64 z = {0}", "y = Div(z, z)", "divided by zero");
  fails("float[2] b = {1,2}", "y = Add(x, b)", "don't broadcast");
  fails("int64 i = {2}", "y = Gather(x, i)", "index 2 is out of range");
  fails("int64[1,4] i = {0,0,0,0}", "y = GatherElements(x, i)", "longer than the data");
  fails("int64[1,2] i = {0,-4}, float[1] u = {1}", "y = ScatterND(x, i, u)", "index -4 is out of range");
  fails("int64[1,1] i = {0}, float[1] u = {1}", "y = ScatterND(x, i, u)", "the updates have the shape");
  fails("int64[2] s = {-1,-1}", "y = Reshape(x, s)", "negative dim");
  fails("int64[2] r = {4611686018427387904,4}", "y = Tile(x, r)", "overflows");
  fails("int64[4] p = {9223372036854775807,0,1,0}", "y = Pad(x, p)", "can't be padded");
  fails("int64[2] s = {4,-1}", "y, z = Split<axis=1>(x, s)", "can't be split");
  fails("", "y = Transpose<perm=[1,1]>(x)", "given twice");
}

TEST_CASE("a huge dim of an empty tensor costs nothing", "[tensor ops]") {
  const auto on_empty = [](std::string_view node) {
    return run(18, "int64[2] s = {1000000000000,0}, int64 one = {1}", fmt::format("x = ConstantOfShape(s) {}", node));
  };
  for (const auto* node :
       {"y = Add(x, x)", "y = CumSum(x, one)", "y = Trilu(x)", "y = EyeLike(x)", "y = Concat<axis=1>(x, x)"}) {
    CHECK(on_empty(node) == "float[1000000000000,0]");
  }
  CHECK(on_empty("y = ReduceSum(x)") == "float[1,1] 0");
  CHECK_THROWS_AS(on_empty("z = SplitToSequence(x) y = SequenceLength(z)"), LimitExceeded);
}

TEST_CASE("a reduction agrees with plain counting on any axes", "[tensor ops]") {
  const Shape shape{37, 3, 41, 35};  // Large enough for several threads, and odd for the lanes.
  Tensor x(DataType::float32, shape);
  for (int i = 0; float& element : x.mutable_values<float>()) element = static_cast<float>(i++ % 11);
  for (unsigned mask = 0; mask < 16; ++mask) {
    Ints axes = axis_range(0, 4);
    std::erase_if(axes, [&](int64_t axis) { return (mask >> axis & 1) == 0; });
    const Tensor sums = reduce_sum(x, axes);
    Tensor expected(DataType::float32, sums.shape());
    const std::span<float> totals = expected.mutable_values<float>();
    for (int64_t i = 0; const float element : x.values<float>()) {
      int64_t offset = 0;
      for (int64_t axis = 3, rest = i++, stride = 1; axis >= 0; rest /= shape[axis], stride *= sums.dim(axis--)) {
        offset += rest % sums.dim(axis) * stride;
      }
      totals[offset] += element;
    }
    CHECK(sums == expected);
  }
}

TEST_CASE("a Loop without turns has empty scan outputs", "[tensor ops]") {
  const auto without_turns = [](std::string_view output) {
    return on_matrix(
        13, "int64 n = {0}",
        fmt::format(R"(y = Loop<body = b (int64 i, bool c) => (bool c, {}) {{ z = Neg(x) }}>(n, ""))", output));
  };
  CHECK(without_turns("float[n,3] z") == "float[0,0,3]");
  CHECK(without_turns("z") == "float[0,2,3]");
}

TEST_CASE("Scan at opset 8 gives each sample its own length", "[tensor ops]") {
  CHECK(on_matrix(8, "int64[2] lengths = {3,2}, float[2] zero = {0,0}", R"(
    total, y = Scan<num_scan_inputs=1, directions=[1], body = b (sum, item) => (next, next) { next = Add(sum, item) }>
                   (lengths, zero, x))") == "float[2,3] 3 5 6 5 9 0");
}

TEST_CASE("sequences that share a beginning stay apart", "[tensor ops]") {
  CHECK(run(13, "int32[1] a = {1}, int32[1] b = {2}, int32[1] c = {3}", R"(
    s = SequenceConstruct(a)  sa = SequenceInsert(s, a)  sab = SequenceInsert(sa, b)  sac = SequenceInsert(sa, c)
    back = SequenceErase(sab)  saa = SequenceInsert(back, a)
    p = ConcatFromSequence<axis=0>(sab)  q = ConcatFromSequence<axis=0>(sac)  r = ConcatFromSequence<axis=0>(saa)
    y = Concat<axis=0>(p, q, r))") == "int32[9] 1 1 2 1 1 3 1 1 1");
}

TEST_CASE("what an endless Loop collects counts against the budget", "[tensor ops]") {
  const BudgetScope scope({.memory = 10'000});
  CHECK_THROWS_WITH(run(13, "", R"(y = Loop<body = b (i, c) => (c, i) {}>("", ""))"),
                    ContainsSubstring("memory limit"));
  CHECK_THROWS_WITH(on_matrix(13, "", R"(e = SequenceEmpty()
    y = Loop<body = b (i, c, s) => (c, longer) { longer = SequenceInsert(s, x) }>("", "", e))"),
                    ContainsSubstring("memory limit"));
}

TEST_CASE("random ops follow the seed and their distribution", "[tensor ops]") {
  const auto* normal = "y = RandomNormal<shape=[3]>()";
  CHECK(compute(13, "", normal, 1) == compute(13, "", normal, 1));
  CHECK(compute(13, "", normal, 1) != compute(13, "", normal, 2));

  const auto has_mean = [](double mean, std::string_view initializers, std::string_view nodes) {
    const Tensor draws = cast(compute(15, initializers, nodes), DataType::float64);
    return std::abs(reduce_mean(draws, axis_range(0, draws.rank())).only_double() - mean) < 0.05 * mean;
  };
  CHECK(has_mean(3, "", "y = RandomUniform<shape=[9999], low=2.0, high=4.0>()"));
  CHECK(has_mean(1 + 4, "", "z = RandomNormal<shape=[9999], mean=1.0, scale=2.0>() y = Mul(z, z)"));
  CHECK(has_mean(0.75, "float[1,2] logits = {0,1.0986}", "y = Multinomial<sample_size=9999>(logits)"));
  const auto* many = "float p = {0.75}, int64[1] n = {9999}, bool training = {1}";
  CHECK(has_mean(0.75, many, "x = Expand(p, n) y = Bernoulli(x)"));
  CHECK(has_mean(0.75, many, "x = Expand(p, n) y = Dropout(x, p, training)"));
  CHECK(has_mean(0.25, many, "x = Expand(p, n) z, y = Dropout(x, p, training)"));
}

}  // namespace
}  // namespace onnxfix
