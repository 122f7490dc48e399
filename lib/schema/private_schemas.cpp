#include "schema/private_schemas.h"

namespace onnxfix {

const std::vector<onnx::OpSchema>& private_schemas() {
  static const std::vector<onnx::OpSchema> schemas;
  return schemas;
}

}  // namespace onnxfix
