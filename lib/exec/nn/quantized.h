#pragma once

// Arithmetic on linearly quantized tensors.

#include "exec/kernel.h"
#include "ir/cast.h"

namespace onnxfix {

/// Stands for (values - zero_point) × scale.
struct Quantized {
  Tensor values, scale, zero_point;
};

inline Tensor floats(const Tensor& x) { return cast(x, DataType::float32); }
inline Tensor as_scalar(const Tensor& parameter) { return parameter.reshaped({}); }

/// An input of that type, or 0 if it is omitted.
Tensor zero_point(const Call& call, size_t index, DataType type);
/// An operand with its scale and zero point, from these inputs.
Quantized quantized(const Call& call, size_t values, size_t scale, size_t zero);

/// A scale or a zero point, in a shape that broadcasts to x's: it is for all of x, for each index on an axis, or
/// for each block of them.
Tensor spread(const Tensor& parameter, const Tensor& x, int64_t axis, int64_t block_size = 0);

/// saturate(round(x) + zero_point), in the zero point's type.
Tensor round_and_shift(const Tensor& x, const Tensor& zero_point, bool saturate = true);
/// In float32.
Tensor dequantize(const Quantized& x);
/// To uint8, with a range that covers 0 and all elements.
Quantized quantize_dynamically(const Tensor& x);

/// x - zero_point, as Centered elements.
Tensor centered(const Tensor& x, const Tensor& zero_point);
/// The exact product in int32. Here and below, `a` may have parameters for each row, and `b` for each column.
Tensor integer_product(const Tensor& a, const Tensor& a_zero, const Tensor& b, const Tensor& b_zero);
/// The product of what both stand for, divided by `unit`.
Tensor scaled_product(const Quantized& a, const Quantized& b, const Tensor& unit = Tensor::scalar(1.0F));

}  // namespace onnxfix
