#include "legalize/same_op.h"

namespace onnxfix {

Operands own_inputs(const Sketch& s) { return {s.inputs().begin(), s.inputs().end()}; }

Operands same_op_on(Sketch& s, const Operands& inputs, const Attributes& attributes) {
  if (!s.original.subgraphs().empty()) s.decline("it has a subgraph");
  if (s.original.outputs().empty()) s.decline("it has no result");
  const Node& copy = s.node(s.original.op(), inputs, attributes, s.original.outputs().size());
  return {copy.outputs().begin(), copy.outputs().end()};
}

Value& own_result(Sketch& s) { return *same_op_on(s, own_inputs(s), s.attributes).front().value; }

Value& reduced_alike(Sketch& s, const char* op, Value& x, bool keeps_dims) {
  Attributes attributes = s.attributes;
  attributes.set({"keepdims", int64_t{keeps_dims}});
  if (!s.optional_input(1)) return s(op, {x}, attributes);
  return s(op, {x, s.input(1)}, attributes);
}

}  // namespace onnxfix
