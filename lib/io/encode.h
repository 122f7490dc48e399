#pragma once

#include "io/wire.h"
#include "ir/model.h"

namespace onnxfix {

enum class Weights : uint8_t {
  /// Each tensor as its Literal says: embedded, or as a reference to external data.
  as_stored,
  /// Large tensors become external at the location "#", which libonnx's checker accepts without looking.
  left_out,
};

wire::Builder encode_model(const Model& model, Weights weights = Weights::as_stored);
wire::Builder encode_tensor(const Literal& literal, std::string_view name);
wire::Builder encode_type(const Type& type);
wire::Builder encode_attribute(const Attribute& attribute, Weights weights);

}  // namespace onnxfix
