#pragma once

// Data as the .pb files of a test data folder hold it: TensorProto, SequenceProto, MapProto and OptionalProto.
// Nothing in such a file tells which of them it is, so the declared type does.

#include "io/wire.h"
#include "ir/datum.h"

namespace onnxfix {

Datum decode_datum(wire::Message& message, Type::Kind kind);
/// The name that the message has, if it is of that kind.
std::string decode_datum_name(wire::Message message, Type::Kind kind);

wire::Builder encode_datum(const Datum& datum, std::string_view name, const Type& declared = {});

}  // namespace onnxfix
