#include "report/text_report.h"

#include <fmt/color.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

using Color = fmt::terminal_color;

std::string paint(std::string_view text, Color color, const TextStyle& style) {
  return style.color ? fmt::format(fmt::fg(color) | fmt::emphasis::bold, "{}", text) : std::string(text);
}

class TextReport {
 public:
  TextReport(const Result& result, const TextStyle& style) : result_(result), style_(style) {}

  /// An error names its file, so a model that was never read gets a heading only if it is `named`, among others.
  std::string render(bool named) {
    const bool quiet = style_.verbosity < 0;
    if (quiet && exit_code(result_.status) == 0) return "";
    if (result_.model) {
      text_ += fmt::format("{}  {}\n", printable(title(result_)), printable(describe(*result_.model)));
    } else if (named) {
      text_ += printable(title(result_)) + "\n";
    }
    for (const auto& group : group_findings(result_.findings)) {
      if (!quiet || !group.front()->fixed) findings(group);
    }
    const bool shows_diff = result_.diff && style_.diff && !quiet;
    if (shows_diff && result_.compared_with.empty()) diff(*result_.diff);
    for (const Remark& remark : remarks(result_)) paragraph(remark);
    if (shows_diff && !result_.compared_with.empty()) comparison(*result_.diff);
    if (result_.status == Status::clean && result_.verification &&
        result_.verification->verdict == Verdict::unchanged) {
      text_ += "nothing to fix\n";
    }
    if (result_.written && result_.seconds == 0) {
      text_ += fmt::format("an earlier run wrote {}\n", printable(result_.output));
    } else if (result_.written) {
      text_ += fmt::format("wrote {} in {:.2f} s\n", printable(result_.output), result_.seconds);
    } else if (result_.status == Status::failed && !result_.output.empty()) {
      text_ += "nothing was written\n";
    }
    return std::move(text_);
  }

 private:
  std::string painted(std::string_view text, Color color) const { return paint(text, color, style_); }

  /// Later lines are indented, so that no text from a model can pose as a line of the report.
  void paragraph(const Remark& remark) {
    constexpr std::array colors{Color::green, Color::cyan, Color::yellow, Color::red};
    std::string lead = painted(remark.label, colors.at(static_cast<size_t>(remark.tone))) + ": ";
    for (const auto line : std::views::split(remark.text, '\n')) {
      text_ += std::exchange(lead, "  | ") + printable(std::string_view(line)) + "\n";
    }
  }

  void findings(const FindingGroup& group) {
    const Finding& first = *group.front();
    const std::string label = first.fixed             ? painted("fixed  ", Color::green)
                              : first.is_open_error() ? painted("error  ", Color::red)
                                                      : painted("warning", Color::yellow);
    const std::string rule = group.size() > 1 ? fmt::format("{} ({})", first.rule, group.size()) : first.rule;
    const size_t shown =
        style_.verbosity > 0 ? group.size() : std::min<size_t>(group.size(), first.is_open_error() ? 5 : 1);
    for (size_t i = 0; i < shown; ++i) {
      const Finding& finding = *group[i];
      const bool last = i + 1 == shown;
      text_ += fmt::format("  {} {:<24}  {}: {}{}\n", label, i == 0 ? printable(rule) : "",
                           printable(short_location(finding.location)), printable(finding.message),
                           last && shown < group.size() ? fmt::format(", and {} more", group.size() - shown) : "");
      if (!finding.help.empty() && (last || finding.help != group[i + 1]->help)) {
        text_ += fmt::format("          {} {}\n", painted("help:", Color::cyan), printable(finding.help));
      }
    }
  }

  /// What follows the verdict on two models.
  void comparison(const Diff& changes) {
    constexpr size_t few_lines = 20;
    layer_table(layers_of(result_));
    const size_t lines = unified_diff(result_).size() + changes.weights.size();
    if (style_.verbosity > 0 || lines <= few_lines) return diff(changes);
    text_ += "-v lists the changes\n";
  }

  void layer_table(std::span<const LayerError> layers) {
    if (layers.empty()) return;
    std::vector<LayerRow> rows = worst_layers(layers);
    if (style_.verbosity > 0) rows.assign_range(layers | std::views::transform(row_of));
    paragraph({"layers", Tone::neutral,
               style_.verbosity > 0 ? fmt::format("all {}, in order", layers.size())
                                    : fmt::format("the worst {} of {}", rows.size(), layers.size())});
    rows.insert(rows.begin(), {"layer", "op", "relative error", "cosine"});
    size_t op_width = 0;
    for (const LayerRow& row : rows) op_width = std::max(op_width, row.op.size());
    for (const LayerRow& row : rows) {
      text_ +=
          fmt::format("  {:>14}  {:>9}  {:<{}}  {}\n", row.relative_error, row.cosine, row.op, op_width, row.layer);
    }
  }

  void diff(const Diff& diff) {
    for (const std::string& line : unified_diff(result_)) {
      const Color color = line[0] == '-' ? Color::red : line[0] == '+' ? Color::green : Color::cyan;
      text_ += (style_.color && line[0] != ' ' ? fmt::format(fmt::fg(color), "{}", line) : line) + "\n";
    }
    const size_t shown = std::min(diff.weights.size(), style_.verbosity > 0 ? diff.weights.size() : 20);
    for (const WeightChange& weight : std::span(diff.weights).first(shown)) {
      paragraph({"weight", Tone::neutral, printable(describe(weight))});
    }
    if (shown < diff.weights.size()) text_ += fmt::format("and {} more; -v lists them\n", diff.weights.size() - shown);
  }

  const Result& result_;
  const TextStyle& style_;
  std::string text_;
};

}  // namespace

std::string text_report(const Result& result, const TextStyle& style) {
  return TextReport(result, style).render(false);
}

std::string text_entry(const Result& result, const TextStyle& style) {
  const std::string text = TextReport(result, style).render(true);
  return text.empty() ? text : text + "\n";
}

std::string text_summary(std::span<const Result> results, const TextStyle& style) {
  if (style.verbosity < 0 && exit_code(results) == 0) return "";
  std::string text;
  if (const std::vector<RuleTally> rules = tally_rules(results); !rules.empty()) {
    size_t width = 4;
    for (const RuleTally& tally : rules) width = std::max(width, tally.rule.size());
    const auto row = [&](std::string_view rule, auto... cells) {
      text += fmt::format("{:<{}}", rule, width) + (fmt::format("  {:>8}", cells) + ...) + "\n";
    };
    row("rule", "models", "fixed", "warnings", "errors");
    for (const RuleTally& tally : rules)
      row(printable(tally.rule), tally.models, tally.fixed, tally.warnings, tally.errors);
    text += "\n";
  }
  return text + paint(tally_statuses(results), exit_code(results) == 0 ? Color::green : Color::red, style) + "\n";
}

}  // namespace onnxfix
