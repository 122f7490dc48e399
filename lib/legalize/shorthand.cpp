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
Value& reshaped(Sketch& s, Value& x, const Ints& shape) {
  const int64_t copied = std::ranges::find_if(shape, [](int64_t size) { return size != 0; }) - shape.begin();
  const auto open = std::ranges::find(shape, -1);
  if (copied == 0 || open == shape.end()) return s("Reshape", {x, s.ints(shape)});

  // If a copied dim is 0, Reshape can't work out the -1. The input's other dims tell what it is.
  const Ints before(shape.begin() + copied, open), after(open + 1, shape.end());
  const int64_t given = element_count(before) * element_count(after);
  Type rest = s.analysis().type(x);
  if (rest.rank() >= copied) rest.dims->erase(rest.dims->begin(), rest.dims->begin() + copied);
  if (const auto sizes = rest.static_shape(); sizes && given > 0 && element_count(*sizes) > 0) {
    Ints settled = shape;
    std::ranges::replace(settled, -1, element_count(*sizes) / given);
    return s("Reshape", {x, s.ints(settled)});
  }
  Value& dims = s("Shape", {x});
  Value& remaining = s("Div", {s("ReduceProd", {slice_of(s, dims, 0, copied, slice_end)}), s.ints({given})});
  Operands parts{slice_of(s, dims, 0, 0, copied)};
  if (!before.empty()) parts.emplace_back(s.ints(before));
  parts.emplace_back(remaining);
  if (!after.empty()) parts.emplace_back(s.ints(after));
  return reshaped_exactly(s, x, concatenated(s, parts, 0));
}

Value& padded(Sketch& s, Value& x, const Ints& pads, double filler) {
  if (s.opset() >= 11) return s("Pad", {x, s.ints(pads), s.like(x, filler)});
  return s("Pad", {x}, {{"pads", pads}, {"value", static_cast<float>(filler)}});
}

}  // namespace onnxfix
