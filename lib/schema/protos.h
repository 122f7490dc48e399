#pragma once

// The crossing from the IR to libonnx's classes and back, for this folder alone.

#include <onnx/onnx_pb.h>

#include <map>
#include <string>

#include "io/decode.h"
#include "io/encode.h"

namespace onnxfix {

template <class Proto>
Proto parse_as(const wire::Builder& encoded) {
  Proto proto;
  require(proto.ParseFromString(encoded.flatten()), "protobuf can't parse a part of the model");
  return proto;
}

inline Type from_proto(const onnx::TypeProto& proto) {
  wire::Message message{Bytes(proto.SerializeAsString())};
  return decode_type(message);
}

/// A node's attributes, converted when libonnx asks for them.
class AttributeProtos {
 public:
  enum class Subgraphs : uint8_t { left_empty, converted };

  explicit AttributeProtos(const Attributes& attributes, Subgraphs subgraphs = Subgraphs::left_empty)
      : attributes_(attributes), subgraphs_(subgraphs) {}

  const onnx::AttributeProto* find(const std::string& name) const {
    const Attribute* attribute = attributes_.find(name);
    if (!attribute) return nullptr;
    const auto [entry, is_new] = converted_.try_emplace(name);
    if (is_new && (subgraphs_ == Subgraphs::converted || !std::holds_alternative<Graph*>(attribute->value))) {
      entry->second = parse_as<onnx::AttributeProto>(encode_attribute({name, attribute->value}, Weights::left_out));
    }
    return &entry->second;
  }

 private:
  const Attributes& attributes_;
  Subgraphs subgraphs_;
  mutable std::map<std::string, onnx::AttributeProto> converted_;
};

}  // namespace onnxfix
