#include "retype/half_ranges.h"

#include <ranges>

#include "ir/magnitude.h"
#include "retype/half_precision.h"

namespace onnxfix {

HalfRanges::HalfRanges(Executor& executor) {
  executor.observer = [this](const Node& node, std::span<const Datum> outputs, double) {
    reached_.insert(&node);
    for (const auto [value, datum] : std::views::zip(node.outputs(), outputs)) note(value, datum);
  };
}

void HalfRanges::note(const Value* value, const Datum& datum) {
  if (value && is_float32(datum)) largest_[value] = std::max(largest(value), largest_magnitude(datum.tensor()));
}

double HalfRanges::largest(const Value* value) const {
  const auto found = largest_.find(value);
  return found == largest_.end() ? 0 : found->second;
}

std::optional<std::string> HalfRanges::problem(const Node& node) const {
  // Real data may well be bolder than the test inputs.
  constexpr double headroom = 4;
  constexpr double smallest_normal_half = 0x1p-14;
  for (const auto values : {node.inputs(), node.outputs()}) {
    for (const Value* value : values) {
      if (largest(value) * headroom > largest_half) return "overflow";
      if (largest(value) > 0 && largest(value) < smallest_normal_half) return "underflow";
    }
  }
  return std::nullopt;
}

}  // namespace onnxfix
