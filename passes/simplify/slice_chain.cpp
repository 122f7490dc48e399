//   t = x[0::2]   y = t[:, 1::2]      becomes      y = x[0::2, 1::2]

#include "rewrite/slice_operand.h"
#include "simplify/patterns.h"

namespace onnxfix {
namespace {

/// The operands of a Slice, with its axes counted from the front.
struct SliceRanges {
  Ints starts, ends, axes, steps;
};

/// Nothing unless they are all constant.
std::optional<SliceRanges> constant_ranges(Node& slice, Rewriter& rewriter) {
  if (!slice.is("Slice") || !slice.output() || !is_sound(slice, rewriter)) return std::nullopt;
  Analysis& analysis = rewriter.analysis;
  const SliceOperand starts(slice, SliceOperand::starts, analysis);
  const SliceOperand ends(slice, SliceOperand::ends, analysis);
  const SliceOperand axes(slice, SliceOperand::axes, analysis);
  const SliceOperand steps(slice, SliceOperand::steps, analysis);
  const std::optional<int64_t> rank = analysis.type(*slice.input(0)).rank();
  if (!rank || starts.numbers().empty()) return std::nullopt;

  SliceRanges ranges;
  for (size_t i = 0; i < starts.numbers().size(); ++i) {
    const auto [start, end] = std::pair(starts.at(i, 0), ends.at(i, 0));
    const auto [axis, step] = std::pair(axes.at(i, static_cast<int64_t>(i)), steps.at(i, 1));
    if (!start || !end || !axis || !step) return std::nullopt;
    ranges.starts.push_back(*start);
    ranges.ends.push_back(*end);
    ranges.axes.push_back(*axis < 0 ? *axis + *rank : *axis);
    ranges.steps.push_back(*step);
  }
  return ranges;
}

/// What the reader does after `first`, in one Slice. Nothing if it is no Slice, or cuts an axis that `first` cuts.
std::optional<SliceRanges> followed_by(SliceRanges first, Node& reader, Rewriter& rewriter) {
  const std::optional<SliceRanges> second = constant_ranges(reader, rewriter);
  if (!second || std::ranges::find_first_of(first.axes, second->axes) != first.axes.end()) return std::nullopt;
  first.starts.append_range(second->starts);
  first.ends.append_range(second->ends);
  first.axes.append_range(second->axes);
  first.steps.append_range(second->steps);
  return first;
}

void merge_slices(Node& node, Rewriter& rewriter) {
  const auto is_slice = [&](const Use& use) { return use.node->is("Slice") && use.index == 0; };
  if (!node.output() || node.output()->uses().empty() || !std::ranges::all_of(node.output()->uses(), is_slice)) return;
  const std::optional<SliceRanges> first = constant_ranges(node, rewriter);
  if (!first) return;

  // Only if every reader takes it in does this node go away.
  std::map<size_t, SliceRanges> merged_by_id;
  for (const Use& use : node.output()->uses()) {
    const std::optional<SliceRanges> merged = followed_by(*first, *use.node, rewriter);
    if (!merged) return;
    merged_by_id.emplace(use.node->id(), *merged);
  }
  rewriter.report(node, "the Slices that follow it cut other axes, and can cut these too").fix([&] {
    for (const auto& [id, ranges] : merged_by_id) {
      Node& reader = rewriter.model.node(id);
      Attributes operands{{"starts", ranges.starts}, {"ends", ranges.ends}, {"axes", ranges.axes}};
      if (node.opset() >= 10) operands.append({"steps", ranges.steps});
      rewriter.begin_next_edit();
      rewriter.replace(reader, {rewriter.before(reader)("Slice", {node.input(0)}, operands)});
    }
  });
}

}  // namespace

extern const Rule slice_chain{
    .name = "slice-chain",
    .summary = "A Slice is read only by Slices on other axes, and all their bounds are constant.",
    .remedy = "Let those cut its axes too.",
    .phase = Phase::simplification,
    .severity = Severity::warning,
    .wanted = wants_simplifying,
    .opt_in = OptIn::by_target,
    .ops = {"Slice"},
    .on_node = merge_slices};

}  // namespace onnxfix
