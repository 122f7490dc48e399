#pragma once

#include <memory>

#include "io/wire.h"
#include "ir/model.h"

namespace onnxfix {

/// Reads any well-formed ModelProto, valid or not, and loses nothing. Payloads remain slices of `bytes`.
/// External data is not looked for: see `resolve_external_data`. Throws wire::Malformed.
std::unique_ptr<Model> decode_model(const Bytes& bytes);

Literal decode_tensor(wire::Message& message);
Type decode_type(wire::Message& message);
/// Graphs in the attribute are left out.
Attribute decode_attribute(wire::Message& message);

}  // namespace onnxfix
