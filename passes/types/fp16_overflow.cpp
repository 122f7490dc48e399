#include <cmath>

#include "ir/cast.h"
#include "retype/half_screening.h"
#include "retype/retyping.h"
#include "rewrite/rewriter.h"

namespace onnxfix {
namespace {

using enum DataType;

void clamp_infinite_factor(Node& node, size_t index, Rewriter& rewriter) {
  const auto factor = rewriter.analysis.constant(*node.input(index));
  const auto is_infinite = [](double number) { return std::isinf(number); };
  if (!factor || factor->size() != 1 || !is_infinite(factor->only_double())) return;
  const Node* other = node.input(1 - index)->producer();
  const bool is_mask = other && other->is_any_of({"Sub", "Cast"});
  rewriter.report(node, "it multiplies by an infinite float16, which makes NaN of every 0")
      .severity(is_mask ? Severity::error : Severity::warning)
      .help("a mask constant such as -1e9 has probably overflowed")
      .fix([&] {
        node.set_input(index,
                       &rewriter.before(node).scalar(float16, std::copysign(largest_half, factor->only_double())));
      });
}

/// From the square to the division by its root.
std::vector<Node*> norm_statistics(Node& square) {
  constexpr size_t longest = 16;
  std::vector<Node*> nodes{&square};
  for (size_t next = 0; next < nodes.size() && next < longest; ++next) {
    const bool ends = next > 0 && nodes[next]->is_any_of({"Div", "Mul"});
    if (ends || !nodes[next]->output()) continue;
    for (const Use& use : nodes[next]->output()->uses()) {
      const bool belongs = use.node->is_any_of({"ReduceMean", "ReduceSum", "Add", "Sqrt", "Reciprocal", "Div", "Mul"});
      if (belongs && !std::ranges::contains(nodes, use.node)) nodes.push_back(use.node);
    }
  }
  return nodes;
}

void find_overflow(Node& node, Rewriter& rewriter) {
  if (!node.input(0) || !node.input(1) || !node.output() || rewriter.analysis.element(*node.output()) != float16)
    return;
  if (!is_summed_square(node)) {
    for (size_t index = 0; index < 2 && node.is("Mul"); ++index) clamp_infinite_factor(node, index, rewriter);
    return;
  }
  // Most such models are sound, so this is looked at only on demand.
  const Selection& selection = rewriter.selection;
  if (!selection.has_evidence && !selection.unsafe && !selection.selects("fp16-overflow")) return;
  Retyping retyping(rewriter, float16, float32, norm_statistics(node));
  if (retyping.empty()) return;
  rewriter.report(node, "it sums squares in float16, which overflows for values above 255")
      .warning()
      .meaning(Meaning::converted)
      .fix([&] { retyping.apply(); });
}

}  // namespace

extern const Rule fp16_overflow{
    .name = "fp16-overflow",
    .summary =
        "A mask constant has become infinite in float16, or a norm's sum of squares can. The model loads, and "
        "gives NaN or zeros.",
    .remedy =
        "Clamp the factor to 65504, and compute the norm's statistics in float32. Infinities that are added or "
        "selected are meant, and stay.",
    .safety = Safety::unsafe,
    .meaning = Meaning::supplied,
    .heuristic = true,
    .ops = {"Mul", "Pow"},
    .on_node = find_overflow};

}  // namespace onnxfix
