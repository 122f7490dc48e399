// The experimental ops that ONNX 1.5 removed.

#include <limits>

#include "ir/cast.h"
#include "legalize/shorthand.h"

namespace onnxfix {
namespace {

Value& scaled(Sketch& s, Value& x, std::string_view attribute) {
  return times(s, x, s.attributes.get<float>(attribute, 1));
}

Operands affine(Sketch& s) {
  Value& x = s.input(0);
  return {s("Add", {scaled(s, x, "alpha"), s.like(x, s.attributes.get<float>("beta", 0))})};
}

Operands scale(Sketch& s) { return {scaled(s, s.input(0), "scale")}; }
Operands scaled_tanh(Sketch& s) { return {scaled(s, s("Tanh", {scaled(s, s.input(0), "beta")}), "alpha")}; }
Operands parametric_softplus(Sketch& s) { return {scaled(s, s("Softplus", {scaled(s, s.input(0), "beta")}), "alpha")}; }

Operands image_scaler(Sketch& s) {
  Value& y = scaled(s, s.input(0), "scale");
  const Floats bias = s.attributes.get<Floats>("bias", {});
  if (bias.empty()) return {y};
  return {s("Add", {y, s.constant(cast(Tensor::of({std::ssize(bias), 1, 1}, bias), s.element(y)))})};
}

Operands crop(Sketch& s) {
  const Ints border = s.attributes.get<Ints>("border", {0, 0, 0, 0});
  const Ints size = s.attributes.get<Ints>("scale", {});
  constexpr int64_t end = std::numeric_limits<int32_t>::max();
  const auto is_length = [](int64_t number) { return number >= 0 && number < end; };
  require(border.size() == 4 && std::ranges::all_of(border, is_length), "its border is not 4 lengths");
  require((size.empty() || size.size() == 2) && std::ranges::all_of(size, is_length), "its scale is not 2 lengths");
  const int64_t left = border[0], top = border[1], right = border[2], bottom = border[3];
  const Ints ends =
      size.empty() ? Ints{bottom ? -bottom : end, right ? -right : end} : Ints{top + size[0], left + size[1]};
  return {s("Slice", {s.input(0)}, {{"starts", Ints{top, left}}, {"ends", ends}, {"axes", Ints{2, 3}}})};
}

/// The shape that ConstantFill and GivenTensorFill fill.
Value& shape_to_fill(Sketch& s) {
  Value* input = s.optional_input(0);
  if (!input) return s.ints(s.attributes.get<Ints>("shape", {}));
  Value* shape = input;
  if (!s.attributes.flag("input_as_shape")) shape = &s("Shape", {input});
  shape = &s.cast(*shape, DataType::int64);
  const Ints extra = s.attributes.get<Ints>("extra_shape", {});
  if (extra.empty()) return *shape;
  return s("Concat", {shape, s.ints(extra)}, {{"axis", int64_t{0}}});
}

Operands constant_fill(Sketch& s) {
  const auto type = static_cast<DataType>(s.attributes.get<int64_t>("dtype", 1));
  require(is_known(type), "its dtype is no element type");
  const Tensor value = cast(Tensor::list(Floats{s.attributes.get<float>("value", 0)}), type);
  Value& shape = shape_to_fill(s);
  if (s.opset() >= 9) return {s("ConstantOfShape", {shape}, {{"value", Literal::of(value)}})};
  if (s.opset() == 8) return {s("Expand", {s.constant(value.reshaped({})), shape})};
  return {s("Tile", {s.constant(value.reshaped(Shape(static_cast<size_t>(s.size(shape, 0)), 1))), shape})};
}

Operands given_tensor_fill(Sketch& s) {
  return {s("Reshape", {s.constant(Tensor::list(s.attributes.get<Floats>("values"))), shape_to_fill(s)})};
}

Operands dynamic_slice(Sketch& s) {
  if (s.opset() >= 10) return {s("Slice", {s.inputs().begin(), s.inputs().end()})};
  Attributes bounds{{"starts", s.content(s.input(1)).ints()}, {"ends", s.content(s.input(2)).ints()}};
  if (const Value* axes = s.optional_input(3)) bounds.set({"axes", s.content(*axes).ints()});
  return {s("Slice", {s.input(0)}, bounds)};
}

}  // namespace

Lowerings experimental_lowerings() {
  return {
      {"Affine", affine},
      {"ConstantFill", constant_fill},
      {"Crop", crop},
      {"DynamicSlice", dynamic_slice},
      {"GivenTensorFill", given_tensor_fill},
      {"ImageScaler", image_scaler},
      {"ParametricSoftplus", parametric_softplus},
      {"Scale", scale},
      {"ScaledTanh", scaled_tanh},
  };
}

}  // namespace onnxfix
