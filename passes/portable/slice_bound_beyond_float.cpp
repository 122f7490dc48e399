#include "rewrite/slice_operand.h"

namespace onnxfix {
namespace {

/// The largest number that both int32 and float32 hold.
constexpr int64_t limit = 2147483520;

void clamp_to_axis(Node& slice, Rewriter& rewriter) {
  if (!slice.input(0)) return;
  Analysis& analysis = rewriter.analysis;
  const SliceOperand axes(slice, SliceOperand::axes, analysis);
  const SliceOperand steps(slice, SliceOperand::steps, analysis);
  for (const auto role : {SliceOperand::starts, SliceOperand::ends, SliceOperand::steps}) {
    const SliceOperand bounds(slice, role, analysis);
    std::vector<std::optional<int64_t>> clamped(bounds.numbers().size());
    std::string example;
    for (size_t i = 0; i < clamped.size(); ++i) {
      const int64_t bound = bounds.numbers()[i].value_or(0);
      // Runtimes disagree on what a large end means going backward: see slice-ambiguous-end.
      const bool is_ambiguous = role == SliceOperand::ends && bound > 0 && steps.at(i, 1).value_or(-1) < 0;
      if ((bound >= -limit && bound <= limit) || is_ambiguous) continue;
      const auto axis = axes.at(i, static_cast<int64_t>(i));
      const auto length = axis ? analysis.type(*slice.input(0)).size(*axis) : std::nullopt;
      if (length >= limit) continue;
      // -1 would be the last element, and not the place before the first.
      clamped[i] = length && role != SliceOperand::steps ? std::clamp(bound, -*length - 1, *length)
                                                         : std::clamp(bound, -limit, limit);
      example = fmt::format("{} {} -> {}", bounds.name(), bound, *clamped[i]);
    }
    if (!example.empty()) rewriter.report(slice, "{}", example).fix([&] { bounds.rewrite(clamped, rewriter); });
  }
}

}  // namespace

extern const Rule slice_bound_beyond_float{
    .name = "slice-bound-beyond-float",
    .summary =
        "A bound of Slice is INT32_MAX or near it. A runtime that passes it through float32 rounds it up and out of "
        "the int32 range.",
    .remedy = "Clamp it to the length of the axis if that is known, and otherwise to 2147483520.",
    .phase = Phase::conversions,
    .severity = Severity::warning,
    .opt_in = OptIn::by_target,
    .ops = {"Slice"},
    .on_node = clamp_to_axis};

}  // namespace onnxfix
