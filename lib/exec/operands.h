#pragma once

// Readings of a node's operands that several families of ops share.

#include <utility>

#include "exec/kernel.h"

namespace onnxfix {

/// `call_in_float32` for an op whose inputs all have one type. Widening alone would hide that they don't.
Outputs call_with_one_type(Kernel kernel, const Call& call);

template <Kernel kernel>
Outputs with_one_type(const Call& call) {
  return call_with_one_type(kernel, call);
}

/// The second operand of a binary op, shaped for NumPy's broadcasting. Before opset 7, the attribute `axis`
/// could line it up with any axis of the first.
Tensor second_operand(const Call& call);

/// With axes of length 1 appended, so that its first axis broadcasts against axis `axis` of `other`.
Tensor aligned_at(const Tensor& x, int64_t axis, const Tensor& other);

/// Like `Call::ints`, for a list that the op can't do without.
Ints required_ints(const Call& call, size_t index, std::string_view attribute);

/// An attribute that names an element type.
DataType type_attribute(const Call& call, std::string_view name, std::optional<DataType> fallback = std::nullopt);

/// The inputs from `first` on, which all have to be tensors.
std::vector<Tensor> tensors_from(const Call& call, size_t first = 0);

/// For an op that ignores the order of its axes: ascending, each in [0, rank), and each once.
Ints axis_set(const Ints& axes, int64_t rank);

}  // namespace onnxfix
