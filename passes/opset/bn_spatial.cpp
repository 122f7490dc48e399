#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void remove_spatial(Node& node, Rewriter& rewriter) {
  if (!node.attributes().has("spatial") || !node.input(0) || !node.input(1)) return;
  const bool spatial = node.attributes().flag("spatial");
  if (!spatial && rewriter.analysis.type(*node.input(1)).rank() != 1) return;
  if (node.opset() >= 9) {
    rewriter.report(node, "BatchNormalization has no 'spatial' from opset 9 on").fix([&] {
      node.erase_attribute("spatial");
    });
  } else if (!spatial && rewriter.analysis.type(*node.input(0)).rank().value_or(4) > 2) {
    rewriter.report(node, "'spatial' is 0, but there is one parameter for each channel").fix([&] {
      node.erase_attribute("spatial");
    });
  }
}

}  // namespace

extern const Rule bn_spatial{
    .name = "bn-spatial",
    .summary = "BatchNormalization has spatial=0 with ordinary parameters, or has the attribute after opset 8.",
    .symptom =
        "Unrecognized attribute: spatial for operator BatchNormalization\n"
        "spatial == 1 was false\nInvalid input scale: NumDimensions() != 3",
    .remedy = "Remove it. Parameters for each element of a sample are left to old-form-new-opset.",
    .ops = {"BatchNormalization"},
    .on_node = remove_spatial};

}  // namespace onnxfix
