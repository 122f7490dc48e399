#include <limits>

#include "rewrite/slice_operand.h"

namespace onnxfix {
namespace {

void settle_backward_ends(Node& slice, Rewriter& rewriter) {
  const SliceOperand ends(slice, SliceOperand::ends, rewriter.analysis);
  const SliceOperand steps(slice, SliceOperand::steps, rewriter.analysis);
  std::vector<std::optional<int64_t>> settled(ends.numbers().size());
  for (size_t i = 0; i < settled.size(); ++i) {
    const bool is_sentinel = ends.numbers()[i] == std::numeric_limits<int32_t>::max() ||
                             ends.numbers()[i] == std::numeric_limits<int64_t>::max();
    if (is_sentinel && steps.at(i, 1).value_or(1) < 0) settled[i] = std::numeric_limits<int32_t>::min();
  }
  if (std::ranges::none_of(settled, &std::optional<int64_t>::has_value)) return;
  rewriter
      .report(slice,
              "it goes backward to the largest integer: onnxruntime reverses the axis, and the standard gives nothing")
      .fix([&] { ends.rewrite(settled, rewriter); });
}

}  // namespace

extern const Rule slice_ambiguous_end{
    .name = "slice-ambiguous-end",
    .summary = "A Slice has a negative step and an end of INT64_MAX or INT32_MAX. Runtimes disagree on what it takes.",
    .remedy = "Write the end that reverses the axis everywhere, as onnxruntime does now.",
    .severity = Severity::warning,
    .safety = Safety::unsafe,
    .ops = {"Slice"},
    .on_node = settle_backward_ends};

}  // namespace onnxfix
