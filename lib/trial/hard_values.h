#pragma once

// The values on which a rewrite that is right on paper goes wrong: Log(1 + Exp(x)) overflows where Softplus doesn't,
// a product with 0 spreads a NaN, and a detour through floats drops the low digits of a large integer.

#include <span>
#include <string_view>

#include "ir/tensor.h"

namespace onnxfix {
/// One way to make ordinary values hard.
struct Hardship {
  /// Completes "on ...".
  std::string_view name;
  /// Changes ordinary floats in place. `epsilon` is that of their type. Null if it is for integers only.
  void (*harden_floats)(std::span<double> elements, size_t row_length, double epsilon) = nullptr;

  enum class Integers : uint8_t { kept, zeros, extremes, first_row_zero };
  /// What becomes of integers and booleans.
  Integers integers = Integers::kept;

  /// It puts in values that have no integer, so what a result of integers holds is anybody's choice.
  bool is_not_finite = false;
  /// It magnifies rounding errors, in the original as well.
  bool is_ill_conditioned = false;

  /// The same type and shape. `turn` tells the operands of one run apart, so that their extremes meet in all pairs.
  Tensor applied_to(const Tensor& ordinary, size_t turn) const;
};

std::span<const Hardship> hardships();

/// Floats moved up or down by a few steps of their type, and by more for a later `turn`. Other tensors stay as they
/// are.
Tensor nudged(const Tensor& tensor, int turn);

}  // namespace onnxfix
