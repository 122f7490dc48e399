#pragma once

#include <limits>
#include <type_traits>

#include "ir/tensor.h"

namespace onnxfix {

/// Converts the elements as ONNX's Cast does. Free if they have that type already.
Tensor cast(const Tensor& tensor, DataType type, bool saturate = true);

/// One number as Cast converts it: integers wrap, and floats are truncated first. What the standard leaves
/// undefined (NaN, or a float beyond 64 bits) gives what x86 gives, without the undefined behaviour.
template <class To, class From>
To convert(From number) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    if (std::is_same_v<To, uint64_t> && number >= From(0x1p63) && number < From(0x1p64)) return To(number);
    if constexpr (std::is_same_v<To, int32_t>) {
      return number >= From(-0x1p31) && number < From(0x1p31) ? To(number) : std::numeric_limits<To>::min();
    }
    const bool fits = number >= From(-0x1p63) && number < From(0x1p63);
    return static_cast<To>(fits ? static_cast<int64_t>(number) : std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(number);
  }
}

}  // namespace onnxfix
