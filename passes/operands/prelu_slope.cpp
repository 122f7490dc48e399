#include "exporters.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void align_slope(Node& node, Rewriter& rewriter) {
  // Before opset 7 a list of slopes is by channel anyway.
  if (!node.input(0) || !node.input(1) || node.opset() < 7) return;
  const Type x = rewriter.analysis.type(*node.input(0));
  const Type slope = rewriter.analysis.type(*node.input(1));
  if (x.rank() < 3 || slope.rank() != 1 || slope.size(0) <= 1 || x.size(1) != slope.size(0)) return;

  const Node* source = node.input(0)->producer();
  const bool channels_first = source && (source->op().type.starts_with("Conv") || source->is("BatchNormalization"));
  // Unless the last axis is known to have another size, the model runs as it is, and may be meant that way.
  const bool certain = x.size(-1) && x.size(-1) != slope.size(0);
  const bool likely = certain || is_from_mxnet(rewriter.model) || (!x.size(-1) && channels_first);
  const bool width_varies = !x.size(-1) && !x.dims->back().is_unknown();
  if (!likely && !width_varies && !rewriter.selection.has_evidence) return;

  Report report = rewriter.report(node, "its {} slopes {} for the channels of {}, but line up with the last axis",
                                  *slope.size(0), likely ? "are" : "may be", x);
  if (!certain) report.unsafe().severity(likely ? Severity::error : Severity::warning);
  report.fix([&] {
    Emitter emit = rewriter.before(node);
    Shape shape(static_cast<size_t>(*x.rank()) - 1, 1);
    shape[0] = *slope.size(0);
    const auto constant = rewriter.analysis.constant(*node.input(1));
    node.set_input(
        1, constant ? &emit.constant(constant->reshaped(shape)) : &emit("Reshape", {node.input(1), emit.ints(shape)}));
  });
}

}  // namespace

extern const Rule prelu_slope{
    .name = "prelu-slope",
    .summary =
        "PRelu has one slope for each channel, in a list that broadcasts along the width instead. If the width "
        "equals the number of channels, the model runs and is wrong.",
    .symptom = "running PRelu node. Attempting to broadcast an axis by a dimension other than 1",
    .remedy =
        "Reshape the slopes to [C, 1, 1]. Where the last axis fits too, or is dynamic, that is a guess which test data "
        "can confirm.",
    .meaning = Meaning::supplied,
    .heuristic = true,
    .ops = {"PRelu"},
    .on_node = align_slope};

}  // namespace onnxfix
