// Overwriting a model's opset import breaks the nodes whose form has changed, and those can be repaired one by one.
// But it also changes, in silence, the nodes whose meaning has changed:
//
//   <opset_import: ["": 13]>
//   s = Softmax<axis = 1>(x)          Over axis 1 at opset 13, but over all axes from 1 on at opset 11.
//   y = Unsqueeze<axes = [0]>(s)      This form ended with opset 12.

#include "changes_of_meaning.h"
#include "schema/ir_version.h"

namespace onnxfix {
namespace {

void import_everywhere(const Nodes& nodes, int64_t opset, Rewriter& rewriter) {
  Model& model = rewriter.model;
  supply_meaning(nodes, opset, rewriter);
  model.opsets.set("", opset);
  for (Function* function : model.functions()) {
    if (function->opsets.find("")) function->opsets.set("", opset);
  }
  raise_ir_version(model, ir_version_for_opset(opset));
}

void suspect_import(Model& model, Rewriter& rewriter) {
  const auto stamp = model.opset();
  if (!stamp) return;
  Nodes nodes = nodes_by_domain(model.graph())[""];
  for (const Function* function : model.functions()) nodes.append_range(nodes_by_domain(*function->body)[""]);
  const size_t misfits = count_misfits(nodes, *stamp);
  if (misfits == 0) return;
  // An exporter that gets one op wrong leaves other nodes that bear out the import.
  const Ints fitting = fitting_opsets(nodes, "", model);
  if (count_misfits(nodes, fitting.back()) >= misfits) return;
  const auto doubt = find_ambiguity(nodes, *stamp, fitting, model.opsets);
  if (!doubt) return;

  const bool rival_is_likelier = doubt->rival == nearest_opset(fitting, *stamp);
  rewriter
      .report(model, "the model imports opset {}, but its nodes fit {} better, where {} means something else", *stamp,
              doubt->rival, label(*doubt->node))
      .help("import the opset that the model was exported for")
      .guess(2, [&](size_t choice) {
        if ((choice == 0) == rival_is_likelier) import_everywhere(nodes, doubt->rival, rewriter);
      });
}

}  // namespace

extern const Rule restamped_opset{
    .name = "restamped-opset",
    .summary =
        "The nodes fit another opset better than the one that the model imports, as if the import was overwritten. "
        "One of them, such as a Softmax on an inner axis, is valid at both and computes other values at each.",
    .symptom = "Unrecognized attribute: axes for operator Unsqueeze",
    .remedy =
        "Give that node the meaning that it has at the nearest opset that the nodes fit. That is a guess, and test "
        "data can choose the other meaning.",
    .safety = Safety::unsafe,
    .runs_once = true,
    .on_model = suspect_import};

}  // namespace onnxfix
