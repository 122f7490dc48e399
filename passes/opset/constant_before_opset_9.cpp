#include "ir/constant.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void make_initializer(Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  const LiteralRef literal = schema && schema->since < 9 ? constant_attribute(node.attributes()) : nullptr;
  if (!literal || !is_known(literal->type) || schema->outputs[0].allows(literal->type)) return;
  if (!node.output() || node.graph().function()) return;
  rewriter.report(node, "a Constant can't hold {} before opset 9", literal->type).fix([&] {
    rewriter.replace(node, {rewriter.before(node).constant(literal)});
  });
}

}  // namespace

extern const Rule constant_before_opset_9{
    .name = "constant-before-opset-9",
    .summary = "A Constant node holds integers, booleans or strings, but before opset 9 it could only hold floats.",
    .symptom = "[ShapeInferenceError] (op_type:Constant): output has unsupported type tensor(int64)",
    .remedy = "Make it an initializer, which may have any type.",
    .ops = {"Constant"},
    .on_node = make_initializer};

}  // namespace onnxfix
