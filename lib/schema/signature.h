#pragma once

#include <onnx/defs/schema.h>

#include <string_view>

namespace onnxfix {

/// An op's form, as a row of a table. Each text is a list of words.
struct Signature {
  std::string_view name;
  /// "X:T bias:T? -> Y:T": a name and a type variable or element type, then `?` if optional or `*` if variadic.
  std::string_view parameters;
  /// "axis:int=-1 pads:ints heads:int!": a name and a kind, then a default, or `!` if it is required.
  std::string_view attributes;
  /// "T=float,double M=int32"
  std::string_view types;
  /// Infers the shapes, and any element type that doesn't follow from the type variables.
  onnx::InferenceFunction infer;
};

/// The op as libonnx would define it, since version 1 of the domain.
onnx::OpSchema make_schema(std::string_view domain, const Signature& signature);

}  // namespace onnxfix
