#pragma once

// Which IR version a model needs, and how to give it one.

#include <string>

#include "ir/model.h"

namespace onnxfix {

/// The IR version of the ONNX release that introduced an opset: 3 for the oldest, and for a custom domain.
int64_t ir_version_for_opset(int64_t opset, std::string_view domain = "");
/// The highest that one of the model's imports calls for.
int64_t ir_version_for_opsets(const Model& model);
/// The IR version that introduced an element type.
int64_t ir_version_for(DataType type);

struct IrNeed {
  int64_t version = 3;
  /// "the element type int4"
  std::string reason;
};

/// The lowest IR version that can express the model's types, tensors and functions. Imports aren't looked at.
IrNeed ir_version_for_content(const Model& model);

/// Does nothing if the model has that version already, or a later one. Before IR 4 every weight had to be listed
/// as an input, which from then on would let callers override it, so passing IR 4 unlists them.
void raise_ir_version(Model& model, int64_t version);

/// Takes the initializers off a graph's inputs. A subgraph's inputs are positional, so only its last ones go.
void unlist_weights(Graph& graph);

}  // namespace onnxfix
