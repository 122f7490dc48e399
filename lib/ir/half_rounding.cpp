#include "ir/half_rounding.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace onnxfix {

Tensor rounded_to_half(const Tensor& tensor) {
  Tensor result = Tensor::uninitialized(DataType::float32, tensor.shape());
  const Bytes bytes = tensor.bytes();
  const char* from = bytes.data();
  for (float& rounded : result.mutable_values<float>()) {
    float number = 0;
    std::memcpy(&number, from, sizeof number);
    from += sizeof number;
    // Adding a power of two that is 13 binades up pushes out the bits that float16 lacks.
    const int32_t exponent = std::clamp(std::bit_cast<int32_t>(number) & 0x7F800000, std::bit_cast<int32_t>(0x1p-14F),
                                        std::bit_cast<int32_t>(0x1p16F));
    const float pusher = std::bit_cast<float>(exponent) * 0x1p13F;
    // Scaled so that float32 overflows where float16 does.
    rounded = std::copysign((std::abs(number) + pusher - pusher) * 0x1p112F * 0x1p-112F, number);
  }
  return result;
}

}  // namespace onnxfix
