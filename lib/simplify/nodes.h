#pragma once

// What every simplification asks before it touches a node, and the edit that most of them end with.

#include "rewrite/rewriter.h"

namespace onnxfix {

/// Whether it is a valid node of a known op. Any other stays as it is, for the diagnosis to speak of.
bool is_sound(const Node& node, Rewriter& rewriter);

/// Whether it is sound, and its results follow from its inputs and attributes alone.
bool is_pure(const Node& node, Rewriter& rewriter);

/// The content of a weight or a Constant. Null for a value that is computed, or that callers or training can change.
LiteralRef stored_content(const Value* value, Rewriter& rewriter);

/// Whether the two are certain to have one shape, for every input of the model.
bool have_same_shape(const Value& a, const Value& b, Rewriter& rewriter);

/// Whether the node would be gone after `bypass`. A graph's output needs a node of its own, if only an Identity.
bool can_bypass(const Node& node, const Value& source);

/// Within a fix: removes a node whose first result always equals `source`, and whose other results nobody reads.
///
///   t = Relu(x)   y = Identity(t)      becomes      y = Relu(x)      if y is an output, which keeps its name
void bypass(Node& node, Value& source, Rewriter& rewriter);

}  // namespace onnxfix
