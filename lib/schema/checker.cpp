#include "schema/checker.h"

#include <onnx/checker.h>

#include <sstream>

#include "schema/protos.h"

namespace onnxfix {

std::optional<std::string> checker_complaint(const Model& model) {
  try {
    onnx::checker::check_model(parse_as<onnx::ModelProto>(encode_model(model, Weights::left_out)), true);
    return std::nullopt;
  } catch (const std::exception& error) {
    std::string one_line;
    std::istringstream words(error.what());
    for (std::string word; words >> word;) one_line += (one_line.empty() ? "" : " ") + word;
    return one_line;
  }
}

}  // namespace onnxfix
