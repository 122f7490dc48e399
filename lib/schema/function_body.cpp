#include "schema/function_body.h"

#include <onnx/defs/schema.h>

#include "io/fields.h"
#include "schema/protos.h"

namespace onnxfix {
namespace {

class BodyContext final : public onnx::FunctionBodyBuildContext {
 public:
  BodyContext(const Node& node, const Attributes& attributes, std::span<const Type> input_types)
      : node_(node), attributes_(attributes, AttributeProtos::Subgraphs::converted) {
    for (const Type& type : input_types) types_.push_back(to_proto(type));
  }

  const onnx::AttributeProto* getAttribute(const std::string& name) const override { return attributes_.find(name); }
  /// A rewrite may have added an input that the node lacks, and then gives its type.
  bool hasInput(int index) const override {
    const auto position = static_cast<size_t>(index);
    return node_.input(position) || (position < types_.size() && types_[position].has_tensor_type());
  }
  bool hasOutput(int index) const override { return node_.output(static_cast<size_t>(index)) != nullptr; }
  const onnx::TypeProto* getInputType(int index) const override {
    return hasInput(index) ? &types_.at(static_cast<size_t>(index)) : nullptr;
  }

 private:
  const Node& node_;
  AttributeProtos attributes_;
  std::vector<onnx::TypeProto> types_;
};

}  // namespace

bool has_function_body(const Schema& schema) {
  return schema.source->HasFunction() || schema.source->HasContextDependentFunction();
}

std::unique_ptr<Model> function_body(const Schema& schema, int64_t opset, const Node& node,
                                     const Attributes& attributes, std::span<const Type> input_types) {
  const onnx::OpSchema& source = *schema.source;
  const bool dependent = source.HasContextDependentFunction();
  const auto versions =
      dependent ? source.context_dependent_function_opset_versions() : source.function_opset_versions();
  if (versions.empty()) return nullptr;
  const auto newer = std::ranges::upper_bound(versions, opset);
  const int version = newer == versions.begin() ? *newer : *std::prev(newer);

  onnx::FunctionProto proto;
  try {
    if (!dependent) {
      proto = *source.GetFunction(version);
    } else if (!source.BuildContextDependentFunction(BodyContext(node, attributes, input_types), proto, version)) {
      return nullptr;
    }
  } catch (const std::exception& error) {
    throw Invalid("{}", error.what());
  }
  auto model =
      decode_model(Bytes(wire::Builder().string(field::model::functions, proto.SerializeAsString()).flatten()));
  for (const AttributeSpec& spec : schema.attributes) {
    if (kind_of(spec.fallback) != AttributeKind::undefined)
      model->functions()[0]->defaults.set({spec.name, spec.fallback});
  }
  // A body leaves undefined the outputs that the node doesn't ask for. As inputs that no call passes, they are none.
  Graph& body = *model->functions()[0]->body;
  for (Value* output : body.outputs()) {
    if (!output->is_defined()) body.add_input(*output);
  }
  return model;
}

}  // namespace onnxfix
