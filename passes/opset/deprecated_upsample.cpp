#include "legalize/forms.h"
#include "legalize/opset_fixes.h"

namespace onnxfix {
namespace {

void make_resize(Node& node, Rewriter& rewriter) {
  const int64_t opset = node.opset().value_or(0);
  if (node.inputs().size() == 3 && !node.input(1) && node.input(2)) {
    rewriter.report(node, "Upsample has its scales in third place, like Resize").fix([&] {
      node.set_inputs({node.input(0), node.input(2)});
    });
  } else if (const int64_t from = written_opset(node, opset); from < opset) {
    repair_form(node, from, rewriter, fmt::format("opset {} doesn't have Upsample in this form", opset));
  }
}

}  // namespace

extern const Rule deprecated_upsample{
    .name = "deprecated-upsample",
    .summary = "Upsample is used under opset 10 or later, where Resize has replaced it.",
    .symptom = "Op registered for Upsample is deprecated in domain_version of 11",
    .remedy = "Write Resize with asymmetric coordinates, rounding down. Its defaults would give other numbers.",
    .ops = {"Upsample"},
    .on_node = make_resize};

}  // namespace onnxfix
