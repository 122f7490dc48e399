//   t = Transpose<perm = [0, 2, 1]>(x)   y = Transpose<perm = [1, 0, 2]>(t)
//
// becomes y = Transpose<perm = [2, 0, 1]>(x). If the two cancel out, the rule no-op removes what is left.

#include <ranges>

#include "simplify/patterns.h"

namespace onnxfix {
namespace {

/// Without the attribute, a Transpose reverses the axes.
std::optional<Ints> permutation_of(const Node& transpose, Analysis& analysis) {
  if (const auto order = transpose.attributes().optional<Ints>("perm")) return order;
  return analysis.type(*transpose.input(0)).rank().transform([](int64_t rank) {
    return Ints(std::from_range, std::views::iota(int64_t{0}, rank) | std::views::reverse);
  });
}

void merge_transposes(Node& node, Rewriter& rewriter) {
  const Node* first = made_by(node.input(0), {"Transpose"}, rewriter);
  if (!first || !node.output() || !is_sound(node, rewriter)) return;
  const std::optional<Ints> inner = permutation_of(*first, rewriter.analysis);
  std::optional<Ints> order = permutation_of(node, rewriter.analysis);
  if (!inner || !order || inner->empty() || inner->size() != order->size()) return;
  for (int64_t& axis : *order) {
    if (axis < 0 || axis >= std::ssize(*inner)) return;
    axis = (*inner)[static_cast<size_t>(axis)];
  }
  // If others read the first node's result too, that node stays, and only a pair that cancels out is a gain.
  if (first->output()->uses().size() > 1 && !std::ranges::is_sorted(*order)) return;
  rewriter.report(node, "one Transpose by {} does this and {}", to_string(*order), label(*first)).fix([&] {
    rewriter.replace(node, {rewriter.before(node)("Transpose", {first->input(0)}, {{"perm", *order}})});
  });
}

}  // namespace

extern const Rule transpose_chain{.name = "transpose-chain",
                                  .summary = "One Transpose follows another.",
                                  .remedy = "Write one, or none if they cancel out.",
                                  .phase = Phase::simplification,
                                  .severity = Severity::warning,
                                  .wanted = wants_simplifying,
                                  .opt_in = OptIn::by_target,
                                  .ops = {"Transpose"},
                                  .on_node = merge_transposes};

}  // namespace onnxfix
