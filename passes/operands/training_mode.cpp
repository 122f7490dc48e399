#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void check_dropout(Node& node, Rewriter& rewriter) {
  if (rewriter.analysis.ints(node.input(2)) != Ints{1}) return;
  rewriter.report(node, "Dropout is in training mode, and zeroes elements at random").fix([&] {
    node.set_inputs({node.input(0)});
  });
}

void check_batch_norm(Node& node, Rewriter& rewriter) {
  // From opset 7 to 13, asking for the statistics is what turns training on.
  const bool has_statistics = node.opset() >= 7 && node.opset() < 14 && node.output(1);
  if ((!has_statistics && !node.attributes().flag("training_mode")) || !node.input(3) || !node.input(4)) return;
  Report report =
      rewriter.report(node, "BatchNormalization is in training mode, so each result depends on the whole batch");
  const auto is_read = [&](size_t index) { return node.output(index) && !node.output(index)->uses().empty(); };
  if (is_read(3) || is_read(4)) {
    report.help("the batch's statistics are read, so it is probably meant");
    return;
  }
  report.help("export the model in evaluation mode").fix([&] {
    Attributes attributes = node.attributes();
    attributes.erase("training_mode");
    Value& result = rewriter.before(node)(node.op(), Operands(std::from_range, node.inputs()), attributes);
    // The running statistics no longer move.
    rewriter.replace(node, {result, is_read(1) ? node.input(3) : nullptr, is_read(2) ? node.input(4) : nullptr});
  });
}

}  // namespace

extern const Rule training_mode{
    .name = "training-mode",
    .summary =
        "BatchNormalization or Dropout was exported in training mode. That may be meant, and the stored "
        "statistics may be unusable.",
    .symptom = "Training mode of BatchNormalization is not supported",
    .remedy = "Switch the node to inference.",
    .severity = Severity::warning,
    .safety = Safety::unsafe,
    .meaning = Meaning::supplied,
    .ops = {"BatchNormalization", "Dropout"},
    .on_node = [](Node& node, Rewriter& rewriter) {
      node.is("Dropout") ? check_dropout(node, rewriter) : check_batch_norm(node, rewriter);
    }};

}  // namespace onnxfix
