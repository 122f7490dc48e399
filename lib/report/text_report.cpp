#include "report/text_report.h"

#include <fmt/color.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.h"

namespace onnxfix {
namespace {

using Color = fmt::terminal_color;

class TextReport {
 public:
  TextReport(const Result& result, const TextStyle& style) : result_(result), style_(style) {}

  std::string render() {
    const bool quiet = style_.verbosity < 0;
    if (quiet && exit_code(result_.status) == 0) return "";
    if (result_.model) heading(*result_.model);
    for (const auto& group : grouped_findings()) {
      if (!quiet || !group.front()->fixed) findings(group);
    }
    if (result_.verification) verification(*result_.verification);
    if (!result_.error.empty()) paragraph("error", Color::red, result_.error);
    if (result_.written) {
      text_ += fmt::format("wrote {} in {:.2f} s\n", printable(result_.output), result_.seconds);
    } else if (result_.status == Status::failed && !result_.output.empty()) {
      text_ += "nothing was written\n";
    }
    return std::move(text_);
  }

 private:
  std::string painted(std::string_view text, Color color) const {
    return style_.color ? fmt::format(fmt::fg(color) | fmt::emphasis::bold, "{}", text) : std::string(text);
  }

  /// Later lines are indented, so that no text from a model can pose as a line of the report.
  void paragraph(std::string_view label, Color color, std::string_view body) {
    std::string lead = painted(label, color) + ": ";
    for (const auto line : std::views::split(body, '\n')) {
      text_ += std::exchange(lead, "  | ") + printable(std::string_view(line)) + "\n";
    }
  }

  void heading(const ModelSummary& model) {
    std::vector<std::string> facts;
    if (!model.producer.empty()) facts.push_back(printable(model.producer));
    if (model.opset) facts.push_back(fmt::format("opset {}", *model.opset));
    text_ += fmt::format("{}  {}{}{}, {}\n", printable(result_.input), fmt::join(facts, ", "),
                         facts.empty() ? "" : ", ", counted(model.nodes, "node"), format_size(model.bytes));
  }

  /// Fixes first, then warnings, then errors: what is left to do stands last.
  std::vector<std::vector<const Finding*>> grouped_findings() const {
    const auto rank = [](const Finding& finding) { return finding.fixed ? 0 : finding.is_open_error() ? 2 : 1; };
    std::vector<std::vector<const Finding*>> groups;
    std::map<std::pair<int, std::string_view>, size_t> group_of;
    for (const Finding& finding : result_.findings) {
      const auto [entry, is_new] = group_of.try_emplace({rank(finding), finding.rule}, groups.size());
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(&finding);
    }
    std::ranges::stable_sort(groups, {}, [&](const auto& group) { return rank(*group.front()); });
    return groups;
  }

  void findings(const std::vector<const Finding*>& group) {
    const Finding& first = *group.front();
    const std::string label = first.fixed             ? painted("fixed  ", Color::green)
                              : first.is_open_error() ? painted("error  ", Color::red)
                                                      : painted("warning", Color::yellow);
    const std::string title = group.size() > 1 ? fmt::format("{} ({})", first.rule, group.size()) : first.rule;
    const size_t shown =
        style_.verbosity > 0 ? group.size() : std::min<size_t>(group.size(), first.is_open_error() ? 5 : 1);
    for (size_t i = 0; i < shown; ++i) {
      const Finding& finding = *group[i];
      const bool last = i + 1 == shown;
      const std::string_view place =
          std::string_view(finding.location).substr(finding.location.starts_with("main/") ? 5 : 0);
      text_ += fmt::format("  {} {:<24}  {}: {}{}\n", label, i == 0 ? title : "", printable(place),
                           printable(finding.message),
                           last && shown < group.size() ? fmt::format(", and {} more", group.size() - shown) : "");
      if (!finding.help.empty() && (last || finding.help != group[i + 1]->help)) {
        text_ += fmt::format("          {} {}\n", painted("help:", Color::cyan), printable(finding.help));
      }
    }
  }

  static std::string evidence(const Verification& verification) {
    std::vector<std::string> parts;
    if (verification.verdict == Verdict::matches_test_data) parts.emplace_back("the outputs match the test data");
    if (verification.regions == 0 && verification.fixes > 0)
      parts.emplace_back("both graphs compute the same, node for node");
    if (verification.regions > 0) {
      parts.push_back(
          fmt::format("{} of {} exercised", verification.fixes_exercised, counted(verification.fixes, "fix", "fixes")));
    }
    if (verification.regions > verification.supplied.size() || verification.verdict == Verdict::matches_test_data) {
      parts.push_back(verification.max_abs_diff == 0 ? "values identical"
                                                     : fmt::format("values within {:.2g}", verification.max_abs_diff));
    }
    if (verification.end_to_end_diff)
      parts.push_back(fmt::format("outputs within {:.2g}", *verification.end_to_end_diff));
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

  void verification(const Verification& verification) {
    switch (verification.verdict) {
      case Verdict::unchanged: text_ += result_.status == Status::clean ? "nothing to fix\n" : ""; break;
      case Verdict::differs: paragraph("differs", Color::red, verification.reason); break;
      case Verdict::unverified: paragraph("unverified", Color::yellow, verification.reason); break;
      default: paragraph("verified", Color::green, evidence(verification));
    }
    for (const std::string& note : verification.notes) paragraph("note", Color::cyan, note);
  }

  const Result& result_;
  const TextStyle& style_;
  std::string text_;
};

}  // namespace

std::string text_report(const Result& result, const TextStyle& style) { return TextReport(result, style).render(); }

}  // namespace onnxfix
