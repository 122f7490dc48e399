#pragma once

#include "io/decode.h"
#include "io/text_format.h"
#include "ir/walk.h"
#include "support/scratch.h"

namespace onnxfix {

/// From a graph in ONNX's text form.
inline std::unique_ptr<Model> parse_model(std::string_view graph, int opset = 13) {
  return decode_model(Bytes(text_to_binary(model_text(graph, opset), Format::onnx_text)));
}

inline Value& value_named(const Model& model, std::string_view name) {
  for (const Graph* graph : all_graphs(model)) {
    for (Value* value : defined_values(*graph)) {
      if (value->name == name) return *value;
    }
  }
  throw UsageError("the test's model has no value '{}'", name);
}

}  // namespace onnxfix
