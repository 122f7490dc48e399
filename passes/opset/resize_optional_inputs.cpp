#include "legalize/forms.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void fill_inputs(Node& node, Rewriter& rewriter) {
  const int64_t opset = node.opset().value_or(0);
  if (opset < 11) return;
  if (node.inputs().size() == 2 && node.input(1) && written_opset(node, opset) == opset) {
    rewriter.report(node, "Resize has its scales in the place of 'roi'").meaning(Meaning::supplied).fix([&] {
      node.set_inputs({node.input(0), nullptr, node.input(1)});
    });
  } else if (opset < 13 && node.inputs().size() > 2 && !(node.input(1) && node.input(2))) {
    rewriter.report(node, "before opset 13, an unused 'roi' or 'scales' is an empty tensor, not a blank name").fix([&] {
      Value& empty = rewriter.before(node).constant(Tensor(DataType::float32, {0}));
      for (const size_t index : {1, 2}) {
        if (!node.input(index)) node.set_input(index, &empty);
      }
    });
  }
}

}  // namespace

extern const Rule resize_optional_inputs{
    .name = "resize-optional-inputs",
    .summary = "Resize leaves out 'roi' or 'scales' in a way that its opset doesn't allow.",
    .symptom = "Node (Resize_0)'s input 2 is marked single but has an empty string in the graph",
    .remedy = "Give it an empty tensor for each at opsets 11 and 12, and keep the scales in third place.",
    .ops = {"Resize"},
    .on_node = fill_inputs};

}  // namespace onnxfix
