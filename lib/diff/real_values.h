#pragma once

// How a quantized or float16 model holds the real numbers that its original computes.

#include "analysis/analysis.h"

namespace onnxfix {

/// Whether its first result is its first operand in another form: a Cast, an Identity, a Q or a DQ.
bool only_converts(const Node& node);

/// The real numbers that a tensor of the model stands for. Those of quantized integers follow from the scale and zero
/// point with which some reader takes them. Nothing for other integers.
std::optional<Tensor> real_numbers(const Value& value, const Tensor& data, Analysis& analysis);

/// How far one tensor is from another of the same shape.
struct Distance {
  /// ‖got − expected‖ / ‖expected‖. Infinite if just one of the two has a NaN or an infinity somewhere.
  double relative_error = 0;
  /// Over the elements that are finite in both.
  double cosine = 1;
};

Distance distance_between(const Tensor& got, const Tensor& expected);

}  // namespace onnxfix
