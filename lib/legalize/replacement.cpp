#include "legalize/replacement.h"

#include "legalize/difference_guard.h"
#include "legalize/opset_change.h"

namespace onnxfix {

void fix_by_lowering(Report report, Node& node, Rewriter& rewriter, const Drawing& draw) {
  const auto lowered = redraw(node, rewriter.analysis, draw);
  if (lowered) {
    report.fix([&] { lowered->replace(node, rewriter); });
    return;
  }
  const Conversions& conversions = rewriter.conversions;
  const int64_t newest = *newest_opset();
  const int64_t highest = conversions.target().opset_range().value_or(OpsetRange{1, newest}).highest;
  const int64_t current = std::max<int64_t>(node.graph().opset().value_or(newest), 0);
  for (int64_t opset = current; opset++ < std::min(newest, conversions.opset.value_or(highest));) {
    const auto later = redraw(node, rewriter.analysis, draw, opset);
    if (!later) continue;
    const OpsetChange change(rewriter, opset);
    if (!change.obstacles().empty()) break;
    report.fix([&] {
      change.apply();
      if (!node.is_erased()) later->replace(node, rewriter);
    });
    return;
  }
  if (const auto by_standard = redraw(node, rewriter.analysis, draw, std::nullopt, OnDifference::follow_standard)) {
    offer_standard(report, [&] { by_standard->replace(node, rewriter); }, lowered.error());
  } else {
    report.help("it can't be written in standard ops: {}", lowered.error());
  }
}

}  // namespace onnxfix
