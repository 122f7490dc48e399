#include "retype/long_sums.h"

#include <ranges>

#include "analysis/symbolic_sizes.h"

namespace onnxfix {
namespace {

bool has_fixed_size(const Value& value, int64_t axis, Rewriter& rewriter) {
  if (rewriter.analysis.type(value).size(axis)) return true;
  const std::optional<Size> size = rewriter.sizes().size(value, axis);
  return size && size->number();
}

/// The result of a Softmax adds up to 1, so a product with it is a mean.
bool holds_shares(const Value* value) {
  constexpr int most_steps = 8;
  for (int step = 0; step < most_steps && value && value->producer(); ++step) {
    const Node& node = *value->producer();
    if (node.is("Softmax")) return true;
    if (!has_trait(node, Trait::moves) && !node.is_any_of({"Cast", "Dropout"})) return false;
    value = node.is("Where") ? node.input(2) : node.input(0);
  }
  return false;
}

/// Empty if that means all of them, or if they aren't known.
Ints summed_axes(const Node& node, Analysis& analysis) {
  return node.attributes().get<Ints>("axes", analysis.ints(node.input(1)).value_or(Ints{}));
}

}  // namespace

bool sums_dynamic_axis(const Node& node, Rewriter& rewriter) {
  if (!node.input(0)) return false;
  if (node.is("MatMul") && node.input(1)) {
    if (std::ranges::any_of(node.inputs(), holds_shares)) return false;
    const int64_t inner_of_second = rewriter.analysis.type(*node.input(1)).rank() == 1 ? 0 : -2;
    return !has_fixed_size(*node.input(0), -1, rewriter) && !has_fixed_size(*node.input(1), inner_of_second, rewriter);
  }
  const bool sums = node.is("CumSum") || node.is("CumProd") ||
                    (has_trait(node, Trait::reduces) && !has_trait(node, Trait::orders) && !node.is("ReduceMean"));
  if (!sums) return false;
  Ints axes = summed_axes(node, rewriter.analysis);
  const std::optional<int64_t> rank = rewriter.analysis.type(*node.input(0)).rank();
  if (axes.empty() && !rank) return true;
  if (axes.empty()) axes.assign_range(std::views::iota(int64_t{0}, *rank));
  return !std::ranges::all_of(axes, [&](int64_t axis) { return has_fixed_size(*node.input(0), axis, rewriter); });
}

}  // namespace onnxfix
