#include "legalize/shorthand.h"

namespace onnxfix {

Value& plus(Sketch& s, Value& x, Value* bias) { return bias ? s("Add", {x, bias}) : x; }
Value& times(Sketch& s, Value& x, double factor) { return factor == 1 ? x : s("Mul", {x, s.like(x, factor)}); }

Value& widened(Sketch& s, Value& x) {
  return is_narrow_float(s.analysis().element(x)) ? s.cast(x, DataType::float32) : x;
}

Value& narrowed_like(Sketch& s, Value& x, const Value& example) {
  const DataType type = s.analysis().element(example);
  return is_known(type) ? s.cast(x, type) : x;
}

Value& count_to(Sketch& s, Value& limit) { return s("Range", {s.like(limit, 0), limit, s.like(limit, 1)}); }

Value& unsqueezed(Sketch& s, Value& x, const Ints& axes) { return s("Unsqueeze", {x}, {{"axes", axes}}); }
Value& transposed(Sketch& s, Value& x, const Ints& permutation) { return s("Transpose", {x}, {{"perm", permutation}}); }
Value& reshaped(Sketch& s, Value& x, const Ints& shape) { return s("Reshape", {x, s.ints(shape)}); }

Value& padded(Sketch& s, Value& x, const Ints& pads, double filler) {
  if (s.opset() >= 11) return s("Pad", {x, s.ints(pads), s.like(x, filler)});
  return s("Pad", {x}, {{"pads", pads}, {"value", static_cast<float>(filler)}});
}

}  // namespace onnxfix
