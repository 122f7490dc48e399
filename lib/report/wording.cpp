#include "report/wording.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include "base/text.h"

namespace onnxfix {
namespace {

std::string evidence(const Verification& verification) {
  std::vector<std::string> parts;
  if (verification.verdict == Verdict::matches_test_data) parts.emplace_back("the outputs match the test data");
  if (verification.regions == 0 && verification.fixes > 0 && !verification.end_to_end_share)
    parts.emplace_back("both graphs compute the same, node for node");
  if (verification.regions > 0) {
    parts.push_back(
        fmt::format("{} of {} exercised", verification.fixes_exercised, counted(verification.fixes, "fix", "fixes")));
  }
  if (verification.regions > verification.supplied.size() || verification.verdict == Verdict::matches_test_data) {
    parts.push_back(verification.max_abs_diff == 0 ? "values identical"
                                                   : fmt::format("values within {:.2g}", verification.max_abs_diff));
  }
  if (verification.end_to_end_share) {
    parts.push_back(fmt::format("outputs within {:.2g}% of their size", 100 * *verification.end_to_end_share));
  } else if (verification.end_to_end_diff) {
    parts.push_back(fmt::format("outputs within {:.2g}", *verification.end_to_end_diff));
  }
  if (!verification.supplied.empty()) {
    parts.push_back(fmt::format("nothing to compare with at {}", quoted_list(verification.supplied, 2)));
  }
  if (!verification.runs.empty()) {
    const bool sized = !verification.runs.front().empty();
    parts.push_back(sized ? fmt::format("the whole model ran ({})", fmt::join(verification.runs, "; "))
                          : "the whole model ran");
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void add_remarks(const Verification& verification, std::vector<Remark>& list) {
  switch (verification.verdict) {
    case Verdict::unchanged: break;
    case Verdict::differs: list.push_back({"differs", Tone::bad, verification.reason}); break;
    case Verdict::unverified: list.push_back({"unverified", Tone::doubtful, verification.reason}); break;
    default: list.push_back({"verified", Tone::good, evidence(verification)});
  }
  if (verification.runtime) list.push_back({"runtime", Tone::neutral, *verification.runtime});
  for (const std::string& note : verification.notes) list.push_back({"note", Tone::neutral, note});
}

void add_remarks(const NumericDiff& numbers, std::vector<Remark>& list) {
  if (!numbers.obstacle.empty()) list.push_back({"not compared", Tone::doubtful, numbers.obstacle});
  for (const std::string& mismatch : numbers.mismatches) list.push_back({"differs", Tone::bad, mismatch});
  if (!numbers.first_divergence.empty()) list.push_back({"first divergence", Tone::bad, numbers.first_divergence});
  if (numbers.runs.empty() || !numbers.mismatches.empty()) return;
  std::string text = numbers.max_abs_diff == 0 ? "identical" : fmt::format("within {:.2g}", numbers.max_abs_diff);
  if (!numbers.runs.front().empty()) text += fmt::format(" ({})", fmt::join(numbers.runs, "; "));
  list.push_back({"outputs", Tone::good, text});
}

/// "from 3,631 nodes and 110 MiB to 480 nodes and 109 MiB"
std::string shrinkage(const ModelSummary& before, const ModelSummary& after) {
  return fmt::format("from {} and {} to {} and {}", counted(before.nodes, "node"), format_size(before.bytes),
                     counted(after.nodes, "node"), format_size(after.bytes));
}

Remark verdict_on(const Diff& diff, Status status) {
  if (diff.empty()) return {"verdict", Tone::good, "the models are the same"};
  const Tone tone = status == Status::clean ? Tone::good : Tone::bad;
  if (!diff.numbers || diff.numbers->runs.empty()) {
    return {"verdict", tone, "the models differ, and their outputs were not compared"};
  }
  return {"verdict", tone,
          diff.numbers->outputs_agree() ? "the models differ, but their outputs agree" : "the outputs differ"};
}

/// A line for each file, if there are several.
std::string what_to_ship(const std::filesystem::path& model, const std::vector<std::string>& locations) {
  std::string text = "ship the model with";
  if (locations.size() > 1) text += fmt::format(" these {}", counted(locations.size(), "file"));
  for (const std::string& location : locations) {
    text += (locations.size() > 1 ? "\n" : " ") + printable((model.parent_path() / location).string());
  }
  return text;
}

}  // namespace

std::vector<FindingGroup> group_findings(std::span<const Finding> findings) {
  const auto rank = [](const Finding& finding) { return finding.fixed ? 0 : finding.is_open_error() ? 2 : 1; };
  std::vector<FindingGroup> groups;
  std::map<std::pair<int, std::string_view>, size_t> group_of;
  for (const Finding& finding : findings) {
    const auto [entry, is_new] = group_of.try_emplace({rank(finding), finding.rule}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&finding);
  }
  std::ranges::stable_sort(groups, {}, [&](const FindingGroup& group) { return rank(*group.front()); });
  return groups;
}

std::string_view outcome(const Finding& finding) {
  return finding.fixed ? "fixed" : finding.is_open_error() ? "error" : "warning";
}

std::string_view outcome(const Result& result) {
  if (result.compared_with.empty() || result.status == Status::error) return format_as(result.status);
  if (result.status != Status::clean) return "different";
  return result.diff && !result.diff->empty() ? "same outputs" : "same";
}

std::string_view short_location(std::string_view location) {
  return location.substr(location.starts_with("main/") ? 5 : 0);
}

std::string title(const Result& result) {
  return result.compared_with.empty() ? result.input : result.input + " and " + result.compared_with;
}

std::string describe(const ModelSummary& model) {
  std::vector<std::string> facts;
  if (!model.producer.empty()) facts.push_back(model.producer);
  if (model.opset) facts.push_back(fmt::format("opset {}", *model.opset));
  facts.push_back(counted(model.nodes, "node"));
  facts.push_back(format_size(model.bytes));
  return fmt::format("{}", fmt::join(facts, ", "));
}

std::string describe(const FindingGroup& group, size_t most) {
  std::vector<std::string> lines;
  for (const Finding* finding : std::span(group).first(std::min(group.size(), most))) {
    lines.push_back(printable(fmt::format("{}: {}", short_location(finding->location), finding->message)));
  }
  if (most < group.size()) lines.push_back(fmt::format("and {} more", group.size() - most));
  if (!group.front()->help.empty()) lines.push_back("help: " + printable(group.front()->help));
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string describe(const WeightChange& weight) {
  return fmt::format("{} {}: {} of {} differ{}", short_location(weight.location), weight.type,
                     fmt::group_digits(weight.differing), counted(weight.elements, "element"),
                     weight.max_abs_diff > 0 ? fmt::format(" by up to {:.3g}", weight.max_abs_diff) : "");
}

std::string describe(const Diff& diff) {
  std::vector<std::string> parts;
  const auto add = [&](size_t count, std::string_view noun, std::string_view verb) {
    if (count > 0) parts.push_back(fmt::format("{} {}", counted(count, noun), verb));
  };
  add(diff.nodes_added, "node", "added");
  add(diff.nodes_removed, "node", "removed");
  add(diff.nodes_changed, "node", "changed");
  add(diff.weights.size(), "weight", "changed");
  if (parts.empty()) parts.emplace_back(diff.empty() ? "the same graph" : "the same nodes");
  add(diff.values_renamed, "value", "renamed");
  if (diff.nodes_moved > 0) parts.emplace_back("in another order");
  add(diff.omitted_lines, "line", "not shown");
  return fmt::format("{}", fmt::join(parts, ", "));
}

LayerRow row_of(const LayerError& layer) {
  return {printable(short_location(layer.location)), printable(layer.op), fmt::format("{:.3g}", layer.relative_error),
          fmt::format("{:.6f}", layer.cosine)};
}

std::span<const LayerError> layers_of(const Result& result) {
  if (!result.diff || !result.diff->numbers || !result.diff->numbers->layers) return {};
  return *result.diff->numbers->layers;
}

std::vector<LayerRow> worst_layers(std::span<const LayerError> layers, size_t most) {
  std::vector<LayerError> sorted(std::from_range, layers);
  std::ranges::stable_sort(sorted, std::greater{}, &LayerError::relative_error);
  return {std::from_range, sorted | std::views::take(most) | std::views::transform(row_of)};
}

std::vector<std::string> unified_diff(const Result& result) {
  if (!result.diff || result.diff->hunks.empty()) return {};
  const std::string after = !result.compared_with.empty() ? result.compared_with
                            : !result.output.empty()      ? result.output
                                                          : result.input + " (repaired)";
  std::vector<std::string> lines{"--- " + printable(result.input), "+++ " + printable(after)};
  for (const Hunk& hunk : result.diff->hunks) lines.append_range(unified_diff(hunk));
  return lines;
}

std::vector<std::string> unified_diff(const Hunk& hunk) {
  std::vector<std::string> lines{fmt::format("@@ {} @@", printable(hunk.location))};
  for (const std::string& line : hunk.lines) lines.push_back(printable(line));
  return lines;
}

std::vector<Remark> remarks(const Result& result) {
  std::vector<Remark> list;
  if (result.diff && !result.compared_with.empty()) {
    list.push_back(verdict_on(*result.diff, result.status));
    if (result.diff->numbers) add_remarks(*result.diff->numbers, list);
    list.push_back({"structure", result.status == Status::clean ? Tone::neutral : Tone::bad, describe(*result.diff)});
  } else if (result.diff && result.output.empty()) {
    list.push_back({"structure", Tone::neutral, describe(*result.diff)});
  }
  if (result.model && result.simplified)
    list.push_back({"simplified", Tone::neutral, shrinkage(*result.model, *result.simplified)});
  if (result.verification) add_remarks(*result.verification, list);
  if (result.data_files) list.push_back({"data", Tone::neutral, what_to_ship(result.output, *result.data_files)});
  if (!result.error.empty()) list.push_back({"error", Tone::bad, result.error});
  return list;
}

std::vector<Remark> objections(const Result& result) {
  std::vector<Remark> list = remarks(result);
  std::erase_if(list, [](const Remark& remark) { return remark.tone < Tone::doubtful; });
  return list;
}

std::vector<RuleTally> tally_rules(std::span<const Result> results) {
  std::map<std::string_view, RuleTally> by_rule;
  for (const Result& result : results) {
    std::set<std::string_view> seen;
    for (const Finding& finding : result.findings) {
      RuleTally& tally = by_rule[finding.rule];
      if (seen.insert(finding.rule).second) ++tally.models;
      ++(finding.fixed ? tally.fixed : finding.is_open_error() ? tally.errors : tally.warnings);
    }
  }
  std::vector<RuleTally> tallies;
  for (auto& [rule, tally] : by_rule) tallies.emplace_back(std::move(tally)).rule = rule;
  std::ranges::stable_sort(tallies, std::greater{}, &RuleTally::models);
  return tallies;
}

std::string tally_statuses(std::span<const Result> results) {
  std::string text = counted(results.size(), "model");
  std::string_view separator = ": ";
  for (const Status status : {Status::clean, Status::repaired, Status::failed, Status::error}) {
    const auto count = std::ranges::count(results, status, &Result::status);
    if (count > 0) text += fmt::format("{}{} {}", std::exchange(separator, ", "), fmt::group_digits(count), status);
  }
  return text;
}

}  // namespace onnxfix
