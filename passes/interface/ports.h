#pragma once

// What the edits of single inputs and outputs share.

#include "rewrite/interface_edits.h"
#include "rewrite/rewriter.h"

namespace onnxfix {

/// An input or an output of the model. A value that is both counts as an input.
struct ModelPort {
  Value& value;
  Type declared;

  std::string_view noun() const { return value.is_input() ? "input" : "output"; }
};

/// Those of that name, which is one unless the model is broken. Throws UsageError, which names the option, if there is
/// none, or if one is no tensor or has a default.
std::vector<ModelPort> tensor_ports(const Model& model, const std::string& name, std::string_view option);

/// Within a fix: gives the port another declaration.
void declare_port(const ModelPort& port, const Type& type);

/// Within a fix: puts a node between the port and the rest of the model. The port's name goes to a new value of type
/// `outer`, so the old value keeps its meaning:
///
///   x -> Relu -> y      x -> adapter -> x_inner -> Relu -> y      x -> Relu -> y_inner -> adapter -> y
void adapt_port(const ModelPort& port, const Type& outer, const OpName& op, Attributes attributes, Rewriter& rewriter);

/// Within a fix: renames a value of the main graph, and whatever refers to it by name.
void rename_value(Value& value, const std::string& name);

}  // namespace onnxfix
