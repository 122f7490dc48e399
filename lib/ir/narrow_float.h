#pragma once

#include <cstdint>
#include <span>

#include "ir/data_type.h"

namespace onnxfix {

/// The value of each bit pattern of a float type narrower than 32 bits.
std::span<const float> narrow_float_values(DataType type);

/// Rounds numbers to the bit patterns of a narrow float type: to nearest, ties to even.
class NarrowFloatEncoder {
 public:
  /// With `saturate`, what is too large for an 8-bit float becomes its largest finite value, as in ONNX's Cast.
  NarrowFloatEncoder(DataType type, bool saturate);
  uint16_t operator()(double number) const;

  struct Format;

 private:
  const Format* format_;
  bool saturate_;
};

}  // namespace onnxfix
