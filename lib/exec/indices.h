#pragma once

// From the index operands of the Gather and Scatter families to checked positions. All results are int64.

#include "ir/tensor.h"

namespace onnxfix {

/// [0, 1, ..., count - 1]
Tensor iota(int64_t count);

/// A [rows, columns] matrix of column minus row: which diagonal each element is on.
Tensor diagonal_numbers(int64_t rows, int64_t columns);

/// For each index, where in an array of that shape the element lies that has the index's own coordinates,
/// except on `axis`, where it has its value.
Tensor element_offsets(const Shape& shape, const Tensor& indices, int64_t axis);

/// ONNX's GatherElements.
Tensor take_elements(const Tensor& x, const Tensor& indices, int64_t axis);

/// The last axis of `indices` holds coordinates for the axes that follow the `batch_dims` shared ones. Gives the
/// number of each slice that they select, counting all such slices of the array in order.
Tensor slice_numbers(const Shape& shape, const Tensor& indices, int64_t batch_dims);

/// Where the elements of a tensor are not zero, as offsets from its start.
Tensor nonzero_offsets(const Tensor& x);

}  // namespace onnxfix
