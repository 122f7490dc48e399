#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "report/escape.h"
#include "report/formats.h"
#include "report/layer_chart.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

// The build wraps each of these files in a string literal.
constexpr std::string_view page =
#include "embedded/page.html"
    ;
constexpr std::string_view style =
#include "embedded/page.css"
    ;
constexpr std::string_view script =
#include "embedded/page.js"
    ;

std::string escape_line(std::string_view text) { return escape_markup(printable(text)); }

std::string chart(std::span<const Result> results) {
  const std::vector<RuleTally> rules = tally_rules(results);
  const auto total = [](const RuleTally& tally) { return tally.fixed + tally.warnings + tally.errors; };
  size_t longest = 0;
  for (const RuleTally& tally : rules) longest = std::max(longest, total(tally));
  std::string html;
  for (const RuleTally& tally : rules) {
    const auto bar = [&](std::string_view kind, size_t count) {
      return count == 0 ? ""
                        : fmt::format(R"(<i class="{0}" style="width:{1:.2f}%" title="{0}: {2}"></i>)", kind,
                                      100.0 * static_cast<double>(count) / static_cast<double>(longest), count);
    };
    html +=
        fmt::format(R"(<button data-rule="{0}" aria-pressed="false"><code>{0}</code><span class="bar">{1}{2}{3}</span>)"
                    "<span>{4} in {5}</span></button>\n",
                    escape_line(tally.rule), bar("fixed", tally.fixed), bar("warning", tally.warnings),
                    bar("error", tally.errors), fmt::group_digits(total(tally)), counted(tally.models, "model"));
  }
  return rules.empty() ? "<p>No findings.</p>" : html;
}

std::string diff_view(const Result& result) {
  if (!result.diff || result.diff->empty()) return "";
  std::string html = fmt::format(R"(<h3>Diff: {}</h3><pre class="diff">)", describe(*result.diff));
  for (const std::string& line : unified_diff(result) | std::views::drop(2)) {
    const std::string_view tag = line[0] == '-' ? "del" : line[0] == '+' ? "ins" : line[0] == '@' ? "b" : "span";
    html += fmt::format("<{0}>{1}</{0}>", tag, escape_markup(line));
  }
  for (const WeightChange& weight : result.diff->weights)
    html += fmt::format("<b>{}</b>", escape_line(describe(weight)));
  return html + "</pre>";
}

std::string layers_view(const Result& result) {
  const std::span<const LayerError> layers = layers_of(result);
  if (layers.empty()) return "";
  std::string rows;
  for (const LayerRow& row : worst_layers(layers)) {
    rows += fmt::format(
        R"(<tr><td><code>{}</code></td><td>{}</td><td class="number">{}</td><td class="number">{}</td></tr>)",
        escape_markup(row.layer), escape_markup(row.op), row.relative_error, row.cosine);
  }
  return fmt::format(R"(<section class="layers"><h3>Error by layer <span class="tag relative">relative error</span> )"
                     R"(<span class="tag cosine">1 &minus; cosine similarity</span></h3>{}<table><thead><tr>)"
                     R"(<th>The worst of {}</th><th>Op</th><th class="number">Relative error</th>)"
                     R"(<th class="number">Cosine</th></tr></thead><tbody>{}</tbody></table></section>)",
                     layer_chart(layers), counted(layers.size(), "layer"), rows);
}

std::string details(const Result& result, std::span<const FindingGroup> groups) {
  constexpr size_t most_of_one_rule = 100;
  constexpr std::array tones{"fixed", "note", "warning", "error"};
  std::string html = result.model ? fmt::format("<p>{}</p><dl>", escape_line(describe(*result.model))) : "<dl>";
  for (const FindingGroup& group : groups) {
    html += fmt::format(R"(<dt><span class="tag {0}">{0}</span> <code>{1}</code></dt><dd>{2}</dd>)",
                        outcome(*group.front()), escape_line(group.front()->rule),
                        escape_markup(describe(group, most_of_one_rule)));
  }
  for (const Remark& remark : remarks(result)) {
    html += fmt::format(R"(<dt><span class="tag {}">{}</span></dt><dd>{}</dd>)",
                        tones.at(static_cast<size_t>(remark.tone)), remark.label, escape_markup(remark.text));
  }
  return html + "</dl>" + layers_view(result) + diff_view(result);
}

/// A row of the table, and below it one that unfolds.
std::string model_rows(const Result& result, bool unfolded) {
  const std::vector<FindingGroup> groups = group_findings(result.findings);
  std::string rules;
  for (const FindingGroup& group : groups) rules += escape_line(group.front()->rule) + " ";
  const auto number = [](auto key, std::string_view text) {
    return fmt::format(R"(<td class="number" data-key="{}">{}</td>)", key, text);
  };
  const auto count = [&](size_t amount) {
    return number(amount, amount ? fmt::to_string(fmt::group_digits(amount)) : "");
  };
  const auto findings = [&](std::string_view kind) {
    return count(std::ranges::count(result.findings, kind, [](const Finding& finding) { return outcome(finding); }));
  };
  const ModelSummary model = result.model.value_or(ModelSummary{});
  std::string html = fmt::format(R"(<tbody data-status="{}" data-rules="{}"><tr>)", result.status, rules);
  html += fmt::format(R"(<td><button aria-expanded="{}">{}</button></td>)", unfolded, escape_line(title(result)));
  html += fmt::format(R"(<td data-key="{}"><span class="tag {}">{}</span></td>)", std::to_underlying(result.status),
                      result.status, outcome(result));
  html += fmt::format("<td>{}</td>", result.verification ? format_as(result.verification->verdict) : "");
  html += findings("fixed") + findings("warning") + findings("error") + count(model.nodes);
  html += number(model.bytes, result.model ? format_size(model.bytes) : "");
  html += number(result.seconds, fmt::format("{:.2f} s", result.seconds));
  return html +
         fmt::format("</tr>\n<tr class=\"details\"><td colspan=\"9\">{}</td></tr></tbody>\n", details(result, groups));
}

}  // namespace

std::string html_report(std::span<const Result> results) {
  const bool alone = results.size() == 1;
  std::string models;
  for (const Result& result : results) models += model_rows(result, alone);
  const std::string summary =
      alone ? fmt::format("{}: {}", escape_line(title(results[0])), outcome(results[0])) : tally_statuses(results);
  return substitute(page, {{"{{summary}}", summary},
                           {"/*{{style}}*/", style},
                           {"/*{{script}}*/", script},
                           {"{{chart}}", chart(results)},
                           {"{{models}}", models}});
}

}  // namespace onnxfix
