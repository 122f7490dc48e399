#include "legalize/forms.h"
#include "legalize/opset_fixes.h"
#include "legalize/restate.h"

namespace onnxfix {
namespace {

void lower_or_raise_opset(Node& node, Rewriter& rewriter) {
  const Schema* schema = find_schema(node);
  if ((schema && schema->standard) || !node.opset() || rewriter.model.find_function(node.op())) return;
  const int64_t opset = *node.opset();
  const int64_t from = written_opset(node, opset);
  // An op that onnxruntime had before the standard did may have meant something else.
  if (from <= opset || (schema && !keeps_form(node, opset, from))) return;
  repair_form(node, from, rewriter,
              fmt::format("{} came with opset {}, but the model imports {}", node.op(), from, opset));
}

}  // namespace

extern const Rule op_newer_than_opset{
    .name = "op-newer-than-opset",
    .summary = "A standard op is used under an opset from before it existed.",
    .symptom =
        "No Op registered for Gelu with domain_version of 17\n"
        "No Op registered for LayerNormalization with domain_version of 12",
    .remedy = "Decompose it into ops that the opset has. If that can't be done, convert the model to the op's opset.",
    .on_node = lower_or_raise_opset};

}  // namespace onnxfix
