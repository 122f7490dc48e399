#include "ir/magnitude.h"

#include <bit>
#include <cstring>
#include <limits>

#include <array>
#include "base/vectorized.h"
#include "ir/cast.h"

namespace onnxfix {
namespace {

/// Floats without their sign are ordered as their bits are, and a loop over integers vectorizes.
template <class Float, class Bits>
double largest_by_bits(const Tensor& tensor) {
  constexpr auto infinity = std::bit_cast<Bits>(std::numeric_limits<Float>::infinity());
  const Bytes bytes = tensor.bytes();
  const auto magnitude_at = [first = bytes.data()](int64_t index) {
    Bits bits = 0;
    std::memcpy(&bits, first + index * sizeof(Bits), sizeof(Bits));
    bits &= std::numeric_limits<Bits>::max();
    return bits < infinity ? bits : 0;
  };
  constexpr int64_t lanes = 32;
  const int64_t in_whole_blocks = tensor.size() / lanes * lanes;
  Bits largest = 0;
  vectorized([&] {
    std::array<Bits, lanes> by_lane{};
    for (int64_t block = 0; block < in_whole_blocks; block += lanes) {
      for (int64_t lane = 0; lane < lanes; ++lane) by_lane[lane] = std::max(by_lane[lane], magnitude_at(block + lane));
    }
    largest = std::ranges::max(by_lane);
  });
  for (int64_t i = in_whole_blocks; i < tensor.size(); ++i) largest = std::max(largest, magnitude_at(i));
  return std::bit_cast<Float>(largest);
}

}  // namespace

double largest_magnitude(const Tensor& tensor) {
  if (tensor.type() == DataType::float32 || is_narrow_float(tensor.type()))
    return largest_by_bits<float, int32_t>(cast(tensor, DataType::float32));
  return largest_by_bits<double, int64_t>(cast(tensor, DataType::float64));
}

}  // namespace onnxfix
