#pragma once

#include <onnx/shape_inference/implementation.h>

namespace onnxfix {

/// For each subgraph, libonnx's inference of a whole model copies the types of all the values around it. With many If
/// nodes, that takes quadratic time. While this lives, a node's subgraphs see only the values that they name.
class NarrowScope {
 public:
  explicit NarrowScope(onnx::InferenceContext& node);
  NarrowScope(const NarrowScope&) = delete;
  NarrowScope& operator=(const NarrowScope&) = delete;
  ~NarrowScope();

 private:
  using Types = std::unordered_map<std::string, onnx::TypeProto*>;

  void admit_names_in(const onnx::GraphProto& graph);
  void admit(const std::string& name);

  /// Null if the node has no subgraphs.
  onnx::shape_inference::GraphInferenceContext* context_ = nullptr;
  const Types* all_ = nullptr;
  Types named_;
};

}  // namespace onnxfix
