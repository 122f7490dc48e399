#include <fmt/ranges.h>

#include <ranges>

#include "base/text.h"
#include "exec/reduction.h"
#include "ir/cast.h"
#include "ir/map.h"
#include "pipeline/run.h"

namespace onnxfix {
namespace {

/// "float[2,3] {0.5, 1, 2, 3, ...}"
std::string preview(const Datum& datum) {
  constexpr int64_t most_elements = 6;
  if (!datum.is_tensor()) return format_as(datum);
  const Tensor& tensor = datum.tensor();
  if (tensor.type() == DataType::complex64 || tensor.type() == DataType::complex128) return format_as(tensor);
  const Tensor shown = elements_at(tensor, axis_range(0, std::min(tensor.size(), most_elements)));
  const std::string elements =
      is_float(shown.type()) ? fmt::format("{:.6g}", fmt::join(shown.doubles(), ", "))
      : shown.type() == DataType::string
          ? fmt::format("\"{:.60}\"", fmt::join(shown.values<std::string>(), "\", \""))
          : fmt::format("{}", fmt::join(cast(shown, DataType::string).values<std::string>(), ", "));
  return fmt::format("{} {{{}{}}}", tensor, elements, shown.size() < tensor.size() ? ", ..." : "");
}

std::string duration(double seconds) {
  return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string verdict(const Comparison& comparison) {
  if (comparison.mismatch) return "differs: " + *comparison.mismatch;
  return comparison.max_abs_diff > 0 ? fmt::format("matches within {:.3g}", comparison.max_abs_diff)
                                     : "matches exactly";
}

Strings profile_lines(const Profile& profile) {
  constexpr size_t most_ops = 12;
  std::vector<std::pair<std::string, Profile::Cost>> costs(std::from_range, profile.by_op);
  std::ranges::stable_sort(costs, std::greater{}, [](const auto& entry) { return entry.second.seconds; });
  double total = 0;
  for (const auto& [op, cost] : costs) total += cost.seconds;
  Strings lines;
  for (const auto& [op, cost] : costs | std::views::take(most_ops)) {
    lines.push_back(fmt::format("{:>10} {:>4.0f}%  {} ({})", duration(cost.seconds), 100 * cost.seconds / total, op,
                                counted(cost.calls, "call")));
  }
  if (!costs.empty())
    lines.push_back(fmt::format("slowest node: {}, {}", profile.slowest_node, duration(profile.slowest_seconds)));
  if (profile.first_infinity) lines.push_back("first infinity: " + *profile.first_infinity);
  if (profile.first_nan) lines.push_back("first NaN: " + *profile.first_nan);
  if (!profile.first_infinity && !profile.first_nan) lines.emplace_back("no node produced NaN or infinity");
  return lines;
}

}  // namespace

std::string run_report(const RunResult& result) {
  Strings lines;
  if (!result.test_set.empty()) lines.push_back(result.test_set + ":");
  for (const auto& [name, datum] : result.made_up) lines.push_back(fmt::format("made up {}: {}", name, preview(datum)));
  for (const auto& [name, datum, comparison] : result.outputs) {
    lines.push_back(fmt::format("{}: {}", name, preview(datum)));
    if (comparison) lines.push_back("  " + verdict(*comparison));
  }
  if (result.is_random && !result.failure && !result.passed()) {
    lines.emplace_back("the model has random ops, which draw other numbers in each runtime");
  }
  if (result.in_runtime) lines.push_back(result.in_runtime->text);
  if (result.profile) lines.append_range(profile_lines(*result.profile));
  for (const std::string& path : result.saved) lines.push_back("wrote " + path);
  if (!result.failure) lines.push_back("ran in " + duration(result.seconds));
  std::string text;
  for (const std::string& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace onnxfix
