#pragma once

#include "reshape/size_edits.h"

namespace onnxfix {

/// The shapes of a model, inferred twice: with the freed axes at their old size, and grown to another. A dim that
/// differs between the two follows those axes.
class TwoSizes {
 public:
  /// The model's other dynamic dims get the first sizes that suit it. Only `old` is refreshed: the planner refreshes
  /// `grown` node by node, and corrects it where an edit will change a shape.
  TwoSizes(Rewriter& rewriter, std::span<const InputAxis> axes, int64_t size, const std::string& symbol);

  const int64_t old_size;
  const int64_t grown_size;
  Analysis old;
  Analysis grown;

  /// The axes whose size is known, and differs between the two. None for null.
  std::vector<size_t> varying_axes(const Value* value);
  int64_t grown_dim(const Value& value, size_t axis) { return *grown.type(value).size(static_cast<int64_t>(axis)); }

  /// From here on, the value has the shape that a planned edit will give it.
  void assume_grown_shape(const Value& value, const Shape& shape);
};

}  // namespace onnxfix
