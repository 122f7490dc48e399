#pragma once

// Constants whose content shows how they would go on at a larger size.

#include "reshape/size_planner.h"

namespace onnxfix {

/// Whether the number is one that is commonly computed from this length, such as n - 1 or 1/n.
bool may_follow_from_length(double number, int64_t length);

/// Makes the tensor again in a shape that differs from its own along `axes`. Nothing unless it is one of these:
/// the same all along them, an `arange`, a grid of coordinates, relative positions, or a mask with one value each
/// below, on and above the diagonal.
std::optional<Builder> continue_pattern(const Tensor& tensor, const std::vector<size_t>& axes, const Sizes& shape,
                                        int64_t opset);

/// The same for the indices of a ScatterND, where along each of `axes` the coordinate of that axis counts up from 0.
std::optional<Builder> continue_indices(const Tensor& indices, const std::vector<size_t>& axes, const Sizes& shape);

}  // namespace onnxfix
