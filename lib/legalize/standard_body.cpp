#include "legalize/standard_body.h"

#include "exec/kernel_table.h"
#include "rewrite/inlining.h"
#include "schema/function_body.h"

namespace onnxfix {
namespace {

/// The op's meaning at the node's opset, or its first one if it is used before it existed.
const Schema* standard_schema(const Node& node) {
  const Schema* first = nullptr;
  for (const Schema& schema : schema_versions(node.op())) {
    if (schema.standard && (!first || schema.since <= node.opset().value_or(0))) first = &schema;
  }
  return first;
}

/// Many ops got their body in a later version that means the same, as LeakyRelu did at opset 16. Null if none has.
const Schema* with_body(const Schema& own, const Attributes& attributes) {
  const KernelEntry* meaning = find_kernel(own.op, own.since);
  for (const Schema& later : schema_versions(own.op)) {
    if (later.since < own.since || !later.standard || !has_function_body(later)) continue;
    const bool has_same_form =
        std::ranges::all_of(attributes, [&](const Attribute& one) { return later.attribute(one.name) != nullptr; });
    if (later.since == own.since || (has_same_form && find_kernel(own.op, later.since) == meaning)) return &later;
  }
  return nullptr;
}

}  // namespace

bool has_standard_body(const OpName& op) {
  return std::ranges::any_of(schema_versions(op), [](const Schema& schema) {
    return schema.standard && has_function_body(schema) && find_kernel(schema.op, schema.since);
  });
}

Operands standard_body(Sketch& s, const std::vector<Value*>& inputs) {
  const Schema* schema = with_body(*standard_schema(s.original), s.attributes);
  std::vector<Type> types;
  for (const Value* input : inputs) types.push_back(input ? s.analysis().type(*input) : Type{});
  const auto model = schema ? function_body(*schema, s.opset(), s.original, s.attributes, types) : nullptr;
  if (!model) s.decline("the standard gives no definition for this form of it");
  const Function& function = *model->functions().front();
  s.written_for = function.opsets.find("");
  const Attributes arguments = function.arguments(s.attributes);
  return inline_graph(*function.body, inputs, &arguments, s);
}

}  // namespace onnxfix
