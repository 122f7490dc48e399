#include <limits>

#include "rewrite/slice_operand.h"

namespace onnxfix {
namespace {

constexpr int64_t int32_max = std::numeric_limits<int32_t>::max();
constexpr int64_t int32_min = std::numeric_limits<int32_t>::min();

bool takes_everything(Node& slice, Analysis& analysis) {
  const SliceOperand starts(slice, SliceOperand::starts, analysis);
  const SliceOperand ends(slice, SliceOperand::ends, analysis);
  const SliceOperand steps(slice, SliceOperand::steps, analysis);
  for (size_t i = 0; i < ends.numbers().size(); ++i) {
    if (starts.at(i, 0) != 0 || ends.at(i, 0) != std::numeric_limits<int64_t>::max() || steps.at(i, 1) != 1)
      return false;
  }
  return !ends.numbers().empty() && !analysis.conflict(slice);
}

void clamp(Node& slice, SliceOperand::Role role, Rewriter& rewriter) {
  Analysis& analysis = rewriter.analysis;
  const SliceOperand bounds(slice, role, analysis);
  const SliceOperand axes(slice, SliceOperand::axes, analysis);
  const SliceOperand steps(slice, SliceOperand::steps, analysis);
  std::vector<std::optional<int64_t>> clamped(bounds.numbers().size());
  std::string example;
  for (size_t i = 0; i < clamped.size(); ++i) {
    const int64_t bound = bounds.numbers()[i].value_or(0);
    if (bound >= int32_min && bound <= int32_max) continue;
    const auto axis = axes.at(i, static_cast<int64_t>(i));
    if (axis && analysis.type(*slice.input(0)).size(*axis) >= int32_max) continue;
    // Going backward, runtimes read INT32_MAX as they read INT64_MAX, but any other large end as "nothing".
    const bool backward_end = role == SliceOperand::ends && bound > 0 && steps.at(i, 1).value_or(-1) < 0;
    clamped[i] = backward_end && bound != std::numeric_limits<int64_t>::max() ? int32_max - 1
                                                                              : std::clamp(bound, int32_min, int32_max);
    example = fmt::format("{} {} -> {}", bounds.name(), bound, *clamped[i]);
  }
  if (!example.empty()) rewriter.report(slice, "{}", example).fix([&] { bounds.rewrite(clamped, rewriter); });
}

void clamp_bounds(Node& slice, Rewriter& rewriter) {
  if (!slice.input(0) || !slice.output()) return;
  if (takes_everything(slice, rewriter.analysis)) {
    rewriter.report(slice, "it takes everything up to INT64_MAX, so it is an Identity").fix([&] {
      rewriter.replace(slice, {rewriter.before(slice)("Identity", {slice.input(0)})});
    });
    return;
  }
  for (const auto role : {SliceOperand::starts, SliceOperand::ends, SliceOperand::steps}) clamp(slice, role, rewriter);
}

}  // namespace

extern const Rule slice_int64_bound{
    .name = "slice-int64-bound",
    .summary =
        "A bound or step of Slice doesn't fit 32 bits: exporters write INT64_MAX for \"to the end\". That is "
        "valid, but a runtime that passes it through int32 gets -1.",
    .symptom = "One or more weights outside the range of INT32 was clamped",
    .remedy =
        "Clamp it to the int32 range, which onnxruntime's fusions still read as \"to the end\". The axis length "
        "would cut data off once someone frees that dim. A Slice that takes everything becomes an Identity, "
        "since onnxruntime only drops the INT64_MAX form.",
    .severity = Severity::warning,
    .ops = {"Slice"},
    .on_node = clamp_bounds};

}  // namespace onnxfix
