#include "ir/constant.h"

namespace onnxfix {

LiteralRef constant_attribute(const Attributes& attributes) {
  if (const auto literal = attributes.optional<LiteralRef>("value")) return *literal;
  if (const auto literal = attributes.optional<LiteralRef>("sparse_value")) return *literal;
  if (const auto one = attributes.optional<int64_t>("value_int")) return Literal::of(Tensor::scalar(*one));
  if (const auto one = attributes.optional<float>("value_float")) return Literal::of(Tensor::scalar(*one));
  if (const auto one = attributes.optional<std::string>("value_string")) return Literal::of(Tensor::scalar(*one));
  if (const auto many = attributes.optional<Ints>("value_ints")) return Literal::of(Tensor::list(*many));
  if (const auto many = attributes.optional<Floats>("value_floats")) return Literal::of(Tensor::list(*many));
  if (const auto many = attributes.optional<Strings>("value_strings")) return Literal::of(Tensor::list(*many));
  return nullptr;
}

}  // namespace onnxfix
