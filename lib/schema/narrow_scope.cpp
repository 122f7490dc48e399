#include "schema/narrow_scope.h"

namespace onnxfix {

NarrowScope::NarrowScope(onnx::InferenceContext& node) {
  const auto* within_model = dynamic_cast<onnx::shape_inference::InferenceContextImpl*>(&node);
  if (!within_model || !within_model->graphInferenceContext_ || within_model->graphProtoAttributesByName_.empty())
    return;
  context_ = within_model->graphInferenceContext_;
  all_ = context_->outer_scope_value_types_by_name;
  for (const auto& [name, graph] : within_model->graphProtoAttributesByName_) admit_names_in(*graph);
  context_->outer_scope_value_types_by_name = &named_;
}

NarrowScope::~NarrowScope() {
  if (context_) context_->outer_scope_value_types_by_name = all_;
}

void NarrowScope::admit_names_in(const onnx::GraphProto& graph) {
  for (const auto* declarations : {&graph.input(), &graph.output(), &graph.value_info()}) {
    for (const onnx::ValueInfoProto& value : *declarations) admit(value.name());
  }
  for (const onnx::TensorProto& weight : graph.initializer()) admit(weight.name());
  for (const onnx::SparseTensorProto& weight : graph.sparse_initializer()) admit(weight.values().name());
  for (const onnx::NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) admit(name);
    for (const std::string& name : node.output()) admit(name);
    for (const onnx::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) admit_names_in(attribute.g());
    }
  }
}

void NarrowScope::admit(const std::string& name) {
  if (const auto found = all_->find(name); found != all_->end()) named_.insert(*found);
}

}  // namespace onnxfix
