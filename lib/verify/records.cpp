#include "verify/records.h"

#include <fmt/ranges.h>

#include <set>

namespace onnxfix {

void record_objection(const Subject& subject, const Objection& objection, Verification& record) {
  record.reason = objection.reason;
  if (!objection.suspects) return;
  std::set<std::string> rules;
  for (const size_t index : *objection.suspects) rules.insert(subject.findings[index].rule);
  record.rules.assign_range(rules);
  record.reason.insert(
      0, rules.empty() ? "a change that no rule reported: " : fmt::format("{}: ", fmt::join(rules, ", ")));
}

Verification joined(Verification first, const Verification& second) {
  // The verdicts are listed from the best to the worst, but matching the test data also covers a supplied meaning.
  const bool is_covered = first.verdict == Verdict::runs && second.verdict == Verdict::matches_test_data;
  if (second.verdict > first.verdict || is_covered) {
    first.verdict = second.verdict;
    first.reason = second.reason;
    first.rules = second.rules;
  }
  first.fixes += second.fixes;
  first.fixes_exercised += second.fixes_exercised;
  first.regions += second.regions;
  // A run without a description says nothing beside those that have one.
  if (!second.runs.empty()) std::erase(first.runs, "");
  for (const std::string& run : second.runs) {
    if (!std::ranges::contains(first.runs, run)) first.runs.push_back(run);
  }
  first.supplied.append_range(second.supplied);
  first.max_abs_diff = std::max(first.max_abs_diff, second.max_abs_diff);
  first.end_to_end_diff = std::max(first.end_to_end_diff, second.end_to_end_diff);
  first.end_to_end_share = std::max(first.end_to_end_share, second.end_to_end_share);
  for (const std::string& note : second.notes) {
    if (!std::ranges::contains(first.notes, note)) first.notes.push_back(note);
  }
  first.incurable = second.incurable;
  return first;
}

}  // namespace onnxfix
