#pragma once

// libonnx's shape inference trusts the model: it divides by attributes, and makes lists as long as they are declared
// to be. A division by zero would end the process. So such numbers are checked before libonnx sees them.
//
// The checks follow the divisions in onnx/defs of libonnx 1.22. Look through them again for a new version.

#include <onnx/defs/schema.h>

#include <map>

namespace onnxfix {

/// Runs the op's inference on a node. Throws onnx::InferenceError where that would crash or allocate without bound.
void infer_guarded(const onnx::OpSchema& schema, onnx::InferenceContext& node);

/// The standard's schemas with their inference guarded, for when libonnx infers a whole model.
class GuardedRegistry final : public onnx::ISchemaRegistry {
 public:
  const onnx::OpSchema* GetSchema(const std::string& op, int opset, const std::string& domain) const override;

 private:
  mutable std::map<const onnx::OpSchema*, onnx::OpSchema> guarded_;
};

}  // namespace onnxfix
