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

// Every node's inference converts a few types, so plain tensors don't take the way through the wire format.

inline onnx::TypeProto to_proto(const Type& type) {
  if (!type.is_tensor()) return parse_as<onnx::TypeProto>(encode_type(type));
  onnx::TypeProto proto;
  proto.mutable_tensor_type()->set_elem_type(std::to_underlying(type.element));
  if (!type.dims) return proto;
  onnx::TensorShapeProto& shape = *proto.mutable_tensor_type()->mutable_shape();
  for (const Dim& dim : *type.dims) {
    auto& added = *shape.add_dim();
    if (dim.size) added.set_dim_value(*dim.size);
    if (!dim.symbol.empty()) added.set_dim_param(dim.symbol);
  }
  return proto;
}

inline Type from_proto(const onnx::TypeProto& proto) {
  if (!proto.has_tensor_type()) {
    wire::Message message{Bytes(proto.SerializeAsString())};
    return decode_type(message);
  }
  Type type = Type::tensor(static_cast<DataType>(proto.tensor_type().elem_type()));
  if (!proto.tensor_type().has_shape()) return type;
  type.dims.emplace().reserve(proto.tensor_type().shape().dim_size());
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    type.dims->push_back(dim.has_dim_value() ? Dim(dim.dim_value()) : Dim::named(dim.dim_param()));
  }
  return type;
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
