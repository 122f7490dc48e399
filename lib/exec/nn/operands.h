#pragma once

// Preparing and checking the operands of the neural network kernels.

#include <initializer_list>
#include <string_view>
#include <utility>

#include "exec/kernel.h"
#include "ir/cast.h"

namespace onnxfix {

/// The type that arithmetic on `type` is done in.
inline DataType widened(DataType type) { return is_narrow_float(type) ? DataType::float32 : type; }
inline Tensor widened(const Tensor& x) { return cast(x, widened(x.type())); }

/// A float parameter in the type that `x` is computed in.
Tensor widened_like(const Tensor& x, const Tensor& parameter);

/// Throws Invalid, with the operand's name, unless it has that shape. A dim of -1 stands for any.
Tensor expect_shape(const Tensor& operand, std::string_view name, const Shape& shape);

/// Throws Invalid unless the operand broadcasts to the shape.
Tensor expect_broadcast(const Tensor& operand, const Shape& shape);

/// A list in the shape that broadcasts it along one axis of `x`. Throws Invalid if its length is not that axis's.
Tensor along_axis(const Tensor& list, std::string_view name, const Tensor& x, int64_t axis);

/// Adds a list of floats along the last axis, unless it is null.
Tensor plus_bias(const Tensor& x, const Tensor* bias);

/// The result of a standard op in its newest version, for a kernel that has it as one of its steps.
Tensor apply_op(const Call& call, const OpName& op, const std::vector<Datum>& inputs,
                const Attributes& attributes = {});

/// What a string attribute stands for. The first choice is the default.
template <class T>
T choice(const Attributes& attributes, std::string_view name,
         std::initializer_list<std::pair<std::string_view, T>> choices) {
  const auto given = attributes.get<std::string>(name, std::string(choices.begin()->first));
  for (const auto& [spelling, meaning] : choices) {
    if (spelling == given) return meaning;
  }
  throw Invalid("the attribute '{}' can't be '{}'", name, given);
}

}  // namespace onnxfix
