#include "schema/checker.h"

#include <onnx/checker.h>
#include <onnx/shape_inference/implementation.h>

#include <sstream>

#include "ir/walk.h"
#include "schema/guarded_schemas.h"
#include "schema/protos.h"

namespace onnxfix {

std::optional<std::string> checker_complaint(const Model& model) {
  // The checker isn't shown the large weights, so it can't tell if they are whole.
  std::optional<std::string> broken;
  for_each_literal(model, [&](const Literal& literal, const std::string& owner) {
    if (const auto defect = broken ? std::nullopt : literal.defect())
      broken = fmt::format("tensor '{}': {}", owner, *defect);
  });
  if (broken) return broken;
  try {
    // The two halves of its full check, which would copy the model between them.
    auto proto = parse_as<onnx::ModelProto>(encode_model(model, Weights::left_out));
    onnx::checker::check_model(proto);
    const onnx::ShapeInferenceOptions strict(true, 1);
    const GuardedRegistry schemas;
    onnx::shape_inference::InferShapes(proto, &schemas, strict);
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    std::string one_line;
    std::istringstream words(error.what());
    for (std::string word; words >> word;) one_line += (one_line.empty() ? "" : " ") + word;
    return one_line;
  }
}

}  // namespace onnxfix
