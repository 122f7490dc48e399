#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "base/utf8.h"
#include "report/escape.h"
#include "report/formats.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

/// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t most_bytes = 60'000;
constexpr size_t longest_line = 400;
constexpr size_t most_rules = 40;

/// A run of backticks that doesn't occur in the text.
std::string fence_for(std::string_view text, size_t shortest) {
  std::string fence(shortest, '`');
  while (text.contains(fence)) fence += '`';
  return fence;
}

/// Only in a code span is text safe from links and mentions as well as from markup.
std::string code(std::string_view raw) {
  const std::string text = shortened(printable(raw), longest_line);
  const bool padded = text.empty() || text.contains('`');
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(text, 1), padded ? " " : "", text);
}

std::string code_block(std::string_view language, std::string_view text) {
  return fmt::format("{0}{1}\n{2}{0}\n\n", fence_for(text, 3), language, text);
}

/// Mermaid reads HTML, Markdown, formulas and icons in a label, so all punctuation goes as character codes.
std::string mermaid_label(std::string_view raw) {
  std::string label;
  for (const char letter : shortened(printable(raw), 48)) {
    const auto byte = static_cast<unsigned char>(letter);
    label += std::ispunct(byte) && letter != '.' ? fmt::format("#{};", byte) : std::string(1, letter);
  }
  return label.empty() ? " " : label;
}

std::string mermaid_side(const Picture& picture, std::string_view side) {
  std::string text = fmt::format("  subgraph {}\n    direction TB\n", side);
  for (const auto& [i, box] : std::views::enumerate(picture.boxes)) {
    text += fmt::format("    {}{}[\"{}\"]{}\n", side[0], i, mermaid_label(box.label),
                        !box.changed       ? ""
                        : side == "before" ? ":::removed"
                                           : ":::added");
  }
  for (const auto& [from, to] : picture.arrows) text += fmt::format("    {0}{1} --> {0}{2}\n", side[0], from, to);
  return text + "  end\n";
}

std::string hunk_section(const Hunk& hunk) {
  constexpr size_t most_lines = 60;
  const std::vector<std::string> lines = unified_diff(hunk);
  std::string text;
  for (const std::string& line : lines | std::views::take(most_lines)) text += shortened(line, longest_line) + "\n";
  if (lines.size() > most_lines) text += fmt::format("  ... and {}\n", counted(lines.size() - most_lines, "more line"));
  text = code_block("diff", text);
  if (hunk.before.boxes.empty() && hunk.after.boxes.empty()) return text;
  return text +
         code_block("mermaid", fmt::format("flowchart LR\n{}{}  before ~~~ after\n"
                                           "  classDef removed fill:#ffebe9,stroke:#cf222e,color:#1f2328\n"
                                           "  classDef added fill:#dafbe1,stroke:#1a7f37,color:#1f2328\n",
                                           mermaid_side(hunk.before, "before"), mermaid_side(hunk.after, "after")));
}

/// Joins as many parts as fit into `room`, and says how many didn't.
std::string fitted(size_t count, size_t room, std::string_view noun, auto render) {
  std::string text;
  for (size_t i = 0; i < count; ++i) {
    const std::string part = render(i);
    if (text.size() + part.size() > room) return text + fmt::format("\n_{} not shown._\n\n", counted(count - i, noun));
    text += part;
  }
  return text;
}

std::string bullet(std::string_view lead, std::string_view lines) {
  std::string text = fmt::format("- {}\n", lead);
  for (const auto line : std::views::split(lines, '\n') | std::views::take(10)) {
    text += fmt::format("  - {}\n", code(std::string_view(line)));
  }
  return text;
}

std::string diff_section(const Diff& diff, bool open, size_t room) {
  const std::string weights = fitted(diff.weights.size(), room / 4, "weight",
                                     [&](size_t i) { return fmt::format("- {}\n", code(describe(diff.weights[i]))); });
  const std::string hunks = fitted(diff.hunks.size(), room - std::min(room, weights.size()), "changed region",
                                   [&](size_t i) { return hunk_section(diff.hunks[i]); });
  return fmt::format("<details{}><summary>Diff: {}</summary>\n\n{}{}\n</details>\n\n", open ? " open" : "",
                     describe(diff), hunks, weights);
}

std::string layer_section(std::span<const LayerError> layers) {
  if (layers.empty()) return "";
  // A bar ends a cell even within a code span.
  const auto cell = [](const std::string& text) { return code(shortened(substitute(text, {{"|", "\\x7c"}}), 100)); };
  std::string text = fmt::format("| The worst of {} | Op | Relative error | Cosine |\n|---|---|--:|--:|\n",
                                 counted(layers.size(), "layer"));
  for (const LayerRow& row : worst_layers(layers)) {
    text += fmt::format("| {} | {} | {} | {} |\n", cell(row.layer), cell(row.op), row.relative_error, row.cosine);
  }
  return text + "\n";
}

/// Stays within `room`, but for its heading and a few short notes.
std::string model_section(const Result& result, bool alone, size_t room) {
  std::string text = fmt::format("{} {}: {}\n\n", alone ? "## onnxfix:" : "###", code(title(result)), outcome(result));
  if (result.model) text += code(describe(*result.model)) + "\n\n";
  std::vector<std::string> bullets;
  for (const FindingGroup& group : group_findings(result.findings) | std::views::reverse) {
    const Finding& first = *group.front();
    const std::string count = group.size() > 1 ? fmt::format(" ({})", group.size()) : "";
    bullets.push_back(bullet(fmt::format("**{}** {}{}", outcome(first), code(first.rule), count), describe(group, 3)));
  }
  for (const Remark& remark : remarks(result))
    bullets.push_back(bullet(fmt::format("**{}**", remark.label), remark.text));
  text += fitted(bullets.size(), room / 2, "item", [&](size_t i) { return bullets[i]; }) + "\n";
  text += layer_section(layers_of(result));
  if (result.diff && !result.diff->empty())
    text += diff_section(*result.diff, alone, room - std::min(room, text.size()));
  return text;
}

std::string rule_table(std::span<const Result> results) {
  const std::vector<RuleTally> rules = tally_rules(results);
  if (rules.empty()) return "";
  std::string text = "| Rule | Models | Fixed | Warnings | Errors |\n|---|--:|--:|--:|--:|\n";
  for (const RuleTally& tally : rules | std::views::take(most_rules)) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", code(shortened(substitute(tally.rule, {{"|", "\\x7c"}}), 60)),
                        tally.models, tally.fixed, tally.warnings, tally.errors);
  }
  if (rules.size() > most_rules) text += fmt::format("\n_{} not shown._\n", counted(rules.size() - most_rules, "rule"));
  return text + "\n";
}

}  // namespace

std::string markdown_report(std::span<const Result> results) {
  if (results.size() == 1) return model_section(results.front(), true, most_bytes);
  // The worst come first, since the rest may not fit. A model with nothing to say is only counted.
  std::vector<const Result*> listed;
  for (const Result& result : results) {
    if (result.status != Status::clean || !result.findings.empty()) listed.push_back(&result);
  }
  std::ranges::stable_sort(listed, std::greater{}, &Result::status);
  const std::string head = fmt::format("## onnxfix: {}\n\n{}", tally_statuses(results), rule_table(results));
  const size_t room = most_bytes - head.size();
  const size_t share = std::max<size_t>(room / (listed.size() + 1), 4'000);
  return head + fitted(listed.size(), room, "model", [&](size_t i) { return model_section(*listed[i], false, share); });
}

}  // namespace onnxfix
