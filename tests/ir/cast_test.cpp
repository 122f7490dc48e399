#include "ir/cast.h"

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "ir/literal.h"
#include "ir/narrow_float.h"

namespace onnxfix {

TEST_CASE("an integer cast wraps") {
  CHECK(cast(Tensor::list(Ints{200, -129}), DataType::int8).ints() == Ints{-56, 127});
  CHECK(cast(Tensor::list(Ints{9, -9}), DataType::int4).ints() == Ints{-7, 7});
}

TEST_CASE("every narrow float survives the way through float32") {
  for (auto type = DataType::float32; is_known(type); type = static_cast<DataType>(static_cast<int>(type) + 1)) {
    if (!is_narrow_float(type)) continue;
    const NarrowFloatEncoder encode(type, false);
    int wrong = 0;
    for (int bits = 0; bits < 1 << bit_width(type); ++bits) {
      const float value = narrow_float_values(type)[bits];
      wrong += !std::isnan(value) && encode(value) != bits;
    }
    CAPTURE(format_as(type));
    CHECK(wrong == 0);
  }
}

TEST_CASE("float16 rounds ties to even, and overflows to infinity") {
  const auto rounded = cast(Tensor::list(Floats{2049, 2051, 65519, 65520, 1e-8F}), DataType::float16).doubles();
  CHECK(rounded == std::vector<double>{2048, 2052, 65504, INFINITY, 0});
}

TEST_CASE("4-bit elements are packed two to a byte") {
  const Tensor tensor = cast(Tensor::list(Ints{1, -2, 7}), DataType::int4);
  const LiteralRef literal = Literal::of(tensor);
  CHECK(literal->payloads.at(0).bytes.view() == "\xE1\x07");
  CHECK(literal->load() == tensor);
}

TEST_CASE("the CPU's conversion to float16 agrees with that from float64") {
  std::vector<float> numbers{65504, 65519.99F, 65520, -65520, 0x1p-25F, 0x1.01p-25F, -0.0F, 2049, 2051, INFINITY};
  for (uint32_t bits = 0; bits < 0x7F800000; bits += 0x1000 * 37) numbers.push_back(std::bit_cast<float>(bits));
  const Tensor tensor = Tensor::list(numbers);
  const Tensor halves = cast(tensor, DataType::float16);
  CHECK(halves == cast(cast(tensor, DataType::float64), DataType::float16));
  CHECK(cast(halves, DataType::float32) == cast(cast(halves, DataType::float64), DataType::float32));
}

}  // namespace onnxfix
