#include "legalize/lowering.h"
#include "legalize/shorthand.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

void transpose_around(Node& node, Rewriter& rewriter) {
  if (!node.attributes().flag("layout") || rewriter.analysis.conflict(node)) return;
  const auto lowered = redraw(node, rewriter.analysis, [](Sketch& s) {
    Operands inputs(s.inputs().begin(), s.inputs().end());
    for (const size_t i : {0, 5, 6}) {
      if (s.optional_input(i)) inputs[i] = transposed(s, s.input(i), {1, 0, 2});
    }
    Attributes attributes = s.attributes;
    attributes.erase("layout");
    Operands results;
    for (Value* output : s.node(s.original.op(), inputs, attributes, s.original.outputs().size()).outputs()) {
      results.emplace_back(transposed(s, *output, results.empty() ? Ints{2, 0, 1, 3} : Ints{1, 0, 2}));
    }
    return results;
  });
  Report report = rewriter.report(node, "{} has no {} with layout=1", rewriter.target.name, node.op());
  report.severity_by_target();
  if (lowered) report.fix([&] { lowered->replace(node, rewriter); });
}

}  // namespace

extern const Rule rnn_batch_first{
    .name = "rnn-batch-first",
    .summary = "A recurrent node has layout=1, with the batch in front, which onnxruntime lacks.",
    .symptom = "Batchwise recurrent operations (layout == 1) are not supported.",
    .remedy = "Transpose its inputs and outputs.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"GRU", "LSTM", "RNN"},
    .on_node = transpose_around};

}  // namespace onnxfix
