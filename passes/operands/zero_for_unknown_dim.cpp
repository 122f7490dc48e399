#include <array>

#include "exporters.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

bool broadcasts(const Use& use) { return has_trait(*use.node, Trait::broadcasts); }

void replace_zeros(Node& node, Rewriter& rewriter) {
  auto shape = rewriter.analysis.ints(node.input(0));
  if (!is_from_mxnet(rewriter.model) || !shape || !std::ranges::contains(*shape, 0) || !node.output()) return;
  Report report = rewriter.report(node, "in the shape {}, MXNet meant 0 as an unknown size", to_string(*shape));
  if (!std::ranges::all_of(node.output()->uses(), broadcasts)) {
    report.help(
        "the size can't be told from the file; export again with explicit shapes, such as begin_state(batch_size=N)");
    return;
  }
  report.fix([&] {
    std::ranges::replace(*shape, 0, 1);
    node.set_input(0, &rewriter.before(node).ints(*shape));
  });
}

}  // namespace

extern const Rule zero_for_unknown_dim{
    .name = "zero-for-unknown-dim",
    .summary = "MXNet's 0 for an unknown size reached ConstantOfShape, where it makes an empty tensor.",
    .symptom = "Incompatible dimensions\nCan broadcast 0 by 0 or 1.",
    .remedy = "Write 1 instead, which is right only where the result is broadcast.",
    .safety = Safety::unsafe,
    .meaning = Meaning::supplied,
    .heuristic = true,
    .ops = {"ConstantOfShape"},
    .on_node = replace_zeros};

}  // namespace onnxfix
