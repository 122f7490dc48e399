#include <catch2/catch_test_macros.hpp>

#include "schema/inference.h"
#include "schema/schema.h"

namespace onnxfix {
namespace {

using enum DataType;

Type of(DataType element, const Shape& shape) { return Type::tensor(element, shape); }

/// The type of the op's first output.
std::string infer(const OpName& op, const std::vector<Type>& inputs, const Attributes& attributes = {}) {
  std::vector<Facts> facts;
  for (const Type& type : inputs) facts.push_back({.type = type});
  std::vector<const Facts*> pointers;
  for (const Facts& input : facts) pointers.push_back(&input);
  return format_as(infer_outputs(*find_schema(op, 1), attributes, pointers, 1, {}).types.front());
}

OpName fused(std::string type) { return {std::move(type), "com.microsoft"}; }

TEST_CASE("a signature becomes a schema", "[schema]") {
  const Schema& schema = *find_schema(fused("MatMulNBits"), 1);
  CHECK_FALSE(schema.standard);
  CHECK(schema.min_inputs == 3);
  CHECK(schema.max_inputs == 6);
  CHECK(schema.input(1)->allowed_types == Strings{"tensor(uint8)"});
  CHECK(schema.attribute("K")->required);
  CHECK(value_as<int64_t>(schema.attribute("bits")->fallback) == 4);
}

TEST_CASE("an op is private until the standard has it", "[schema]") {
  CHECK_FALSE(find_schema({"ThresholdedRelu"}, 9)->standard);
  CHECK(find_schema({"ThresholdedRelu"}, 10)->standard);
}

TEST_CASE("private ops infer types and shapes", "[schema]") {
  const Type scale = of(float32, {});
  const Type zero = of(uint8, {});
  CHECK(infer({"Crop"}, {of(float32, {1, 3, 10, 20})}, {{"border", Ints{1, 2, 3, 4}}}) == "float[1,3,4,16]");
  CHECK(infer({"ConstantFill"}, {}, {{"shape", Ints{2, 3}}, {"dtype", int64_t{7}}}) == "int64[2,3]");
  CHECK(infer(fused("QLinearAdd"), {of(uint8, {4, 1}), scale, zero, of(uint8, {5}), scale, zero, scale}) ==
        "uint8[4,5]");
  CHECK(infer(fused("MatMulIntegerToFloat"), {of(uint8, {2, 3}), of(int8, {3, 4}), scale, scale}) == "float[2,4]");
  CHECK(infer(fused("FusedMatMul"), {of(float32, {7, 3, 2}), of(float32, {3, 4})}, {{"transA", int64_t{1}}}) ==
        "float[7,2,4]");
  CHECK(infer(fused("Attention"), {of(float16, {2, 5, 8}), of(float16, {8, 48})}, {{"num_heads", int64_t{2}}}) ==
        "float16[2,5,16]");
  CHECK(infer(fused("GroupQueryAttention"), {of(float32, {2, 5, 48})},
              {{"num_heads", int64_t{4}}, {"kv_num_heads", int64_t{1}}}) == "float[2,5,32]");
}

}  // namespace
}  // namespace onnxfix
