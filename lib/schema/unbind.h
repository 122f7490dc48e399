#pragma once

#include "schema/inference.h"

namespace onnxfix {

/// Whether a SplitToSequence is PyTorch's `unbind`: it has `keepdims` = 0, and a `split` that is the scalar 1.
/// The standard then ignores `keepdims`, but the exporter counts on onnxruntime, which drops the axis.
inline bool is_unbind(const Attributes& attributes, const Facts& split) {
  if (attributes.flag("keepdims", true) || !split.constant || split.type.rank() != 0) return false;
  return is_integer(split.type.element) && split.constant->load().only_int() == 1;
}

/// Whether only a run can tell, so that the rank of the parts isn't known.
inline bool may_be_unbind(const Attributes& attributes, const Facts& split) {
  return !attributes.flag("keepdims", true) && !split.constant && split.type.rank().value_or(0) == 0;
}

}  // namespace onnxfix
