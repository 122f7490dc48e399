#include "rewrite/slice_operand.h"

namespace onnxfix {
namespace {

/// The Cast on the way to `bound` that wraps a number, and that number.
std::optional<std::pair<const Node*, int64_t>> wrapping_cast(const Value* bound, Analysis& analysis, int depth = 0) {
  const Node* node = bound && depth < 8 ? bound->producer() : nullptr;
  if (!node || !(node->is("Cast") || node->is("Concat") || node->is("Unsqueeze") || node->is("Identity")))
    return std::nullopt;
  if (node->is("Cast") && analysis.element(*bound) == DataType::int32) {
    for (const int64_t number : analysis.ints(node->input(0)).value_or(Ints{})) {
      if (!std::in_range<int32_t>(number)) return std::pair(node, number);
    }
  }
  for (const Value* source : node->inputs().first(std::min<size_t>(node->inputs().size(), 8))) {
    if (const auto found = wrapping_cast(source, analysis, depth + 1)) return found;
  }
  return std::nullopt;
}

void warn_of_wrapped_bounds(Node& slice, Rewriter& rewriter) {
  for (const auto role : {SliceOperand::starts, SliceOperand::ends}) {
    const auto found = wrapping_cast(slice.input(role), rewriter.analysis);
    if (!found) continue;
    rewriter
        .report(slice, "{} casts its bound {} to int32, which makes it {}", label(*found->first), found->second,
                static_cast<int32_t>(found->second))
        .help("if it meant \"to the end\", export again without narrowing int64");
  }
}

}  // namespace

extern const Rule slice_bound_narrowed{
    .name = "slice-bound-narrowed",
    .summary = "The graph itself casts a huge Slice bound to int32, so INT64_MAX becomes -1 and an element is lost.",
    .remedy = "None: every runtime computes this, and users may rely on it. Export again without narrowing int64.",
    .severity = Severity::warning,
    .safety = Safety::none,
    .ops = {"Slice"},
    .on_node = warn_of_wrapped_bounds};

}  // namespace onnxfix
