#pragma once

#include "ir/datum.h"

namespace onnxfix {

/// The elements at these row-major positions, as a list.
Tensor elements_at(const Tensor& tensor, const Ints& positions);

/// The positions of integer or string keys, ordered by key. Of a repeated key only the last counts.
Ints key_order(const Tensor& keys);

/// From keys in any order. Throws Invalid unless each has one value.
Map make_map(const Tensor& keys, const Tensor& values);

}  // namespace onnxfix
