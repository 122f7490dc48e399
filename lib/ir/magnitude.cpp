#include "ir/magnitude.h"

#include <bit>
#include <cstring>
#include <limits>

#include "ir/cast.h"

namespace onnxfix {
namespace {

/// Floats without their sign are ordered as their bits are, and a loop over integers vectorizes.
template <class Float, class Bits>
double largest_by_bits(const Tensor& tensor) {
  constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());
  const Bytes bytes = tensor.bytes();
  Bits largest = 0;
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Bits)) {
    Bits bits = 0;
    std::memcpy(&bits, bytes.data() + offset, sizeof(Bits));
    bits &= std::numeric_limits<Bits>::max();
    largest = std::max(largest, bits & -static_cast<Bits>(bits < infinity));
  }
  return std::bit_cast<Float>(largest);
}

}  // namespace

double largest_magnitude(const Tensor& tensor) {
  if (tensor.type() == DataType::float32 || is_narrow_float(tensor.type()))
    return largest_by_bits<float, int32_t>(cast(tensor, DataType::float32));
  return largest_by_bits<double, int64_t>(cast(tensor, DataType::float64));
}

}  // namespace onnxfix
