#include "target/target.h"

namespace onnxfix {

const Target& default_target() {
  static const Target target{
      .name = "onnxruntime 1.26", .highest_ir_version = 13, .opsets = {{"", {7, 26}}, {"ai.onnx.ml", {1, 5}}}};
  return target;
}

}  // namespace onnxfix
