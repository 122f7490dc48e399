#include "rewrite/summing_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"

namespace onnxfix {
namespace {

std::string describe_node_change(int64_t change) {
  if (change == 0) return "";
  return fmt::format(", {} {}", counted(static_cast<size_t>(std::abs(change)), "node"), change < 0 ? "fewer" : "more");
}

}  // namespace

std::vector<Finding> summed_up(std::vector<Finding> findings, std::span<const std::string> rules) {
  struct Sum {
    size_t position;
    size_t fixes = 0;
  };
  std::map<std::string, Sum> sums;
  std::vector<Finding> kept;
  for (Finding& finding : findings) {
    Sum* sum = finding.fixed && std::ranges::contains(rules, finding.rule)
                   ? &sums.try_emplace(finding.rule, kept.size()).first->second
                   : nullptr;
    if (!sum || ++sum->fixes == 1) {
      kept.push_back(std::move(finding));
      continue;
    }
    Footprint& total = kept[sum->position].footprint;
    total.nodes.append_range(finding.footprint.nodes);
    total.values.append_range(finding.footprint.values);
    total.node_change += finding.footprint.node_change;
  }
  for (const auto& [rule, sum] : sums) {
    if (sum.fixes == 1) continue;
    Finding& total = kept[sum.position];
    total.location = "model";
    total.message = counted(sum.fixes, "place") + describe_node_change(total.footprint.node_change);
  }
  return kept;
}

}  // namespace onnxfix
