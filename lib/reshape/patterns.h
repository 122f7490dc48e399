#pragma once

// Constants whose content shows how they would go on at a larger size.

#include "reshape/size_planner.h"

namespace onnxfix {

/// Whether the number is one that is commonly computed from this length, such as n - 1 or 1/n.
bool may_follow_from_length(double number, int64_t length);

/// Makes the tensor again in a shape that differs from its own along `axes`. Nothing unless it is the same all along
/// them, counts up by one like `arange`, or is a causal mask with one value above the diagonal and another below.
std::optional<Builder> continue_pattern(const Tensor& tensor, const std::vector<size_t>& axes, const Sizes& shape,
                                        int64_t opset);

}  // namespace onnxfix
