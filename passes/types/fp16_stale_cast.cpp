#include "retype/operand_types.h"

namespace onnxfix {
namespace {

using enum DataType;

void follow_readers(Node& node, Rewriter& rewriter) {
  Value* value = node.output();
  if (!value || !node.input(0) || !value->annotation || value->annotation->type.element != float16) return;
  if (rewriter.analysis.element(*value) != float32) return;

  // Only a direct reader counts: what lies further on may be a float32 region that is meant to be one.
  std::vector<Use> half_readers(std::from_range, value->uses());
  std::erase_if(half_readers, [&](const Use& use) {
    return use.is_graph_output() || needed_type(use, rewriter.analysis) != float16;
  });
  rewriter
      .report(node, "it casts to float, but '{}' is declared float16, which {} of its {} readers need", value->name,
              half_readers.size(), value->uses().size())
      .fix([&] {
        value->annotation->type.element = float32;
        if (half_readers.empty()) return;
        Value& half = rewriter.before(node).cast(*node.input(0), float16);
        for (const Use& use : half_readers) {
          use.node->set_input(use.index, &half);
          for (const Value* result : use.node->outputs()) {
            if (result) rewriter.supply(*result);
          }
        }
      });
}

}  // namespace

extern const Rule fp16_stale_cast{
    .name = "fp16-stale-cast",
    .summary = "A conversion to float16 changed the annotation of a Cast's result, but the Cast still gives float32.",
    .symptom = "Type (tensor(float16)) of output arg (x) of node (Cast) does not match expected type (tensor(float))",
    .remedy =
        "The readers decide. Those beside float16 operands get a Cast to float16. For the others the annotation "
        "is corrected, so that a deliberate float32 region stays one.",
    .ops = {"Cast"},
    .on_node = follow_readers};

}  // namespace onnxfix
