#include "report/report.h"

#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "report/formats.h"
#include "report/json_report.h"

namespace onnxfix {

ReportFormat report_format_of(const std::string& path) {
  using enum ReportFormat;
  static const std::map<std::string, ReportFormat> formats{{".txt", text},  {".json", json},   {".jsonl", json_lines},
                                                           {".xml", junit}, {".md", markdown}, {".html", html}};
  const auto found = formats.find(lower_case(std::filesystem::path(path).extension().string()));
  if (found == formats.end()) {
    throw UsageError("--report {}: the extension chooses the format; use .json, .jsonl, .xml, .md, .html or .txt",
                     path);
  }
  return found->second;
}

bool shows_diff(ReportFormat format) { return format == ReportFormat::markdown || format == ReportFormat::html; }

std::string render_report(const Result& result, ReportFormat format, const TextStyle& style) {
  if (format == ReportFormat::text) return text_report(result, style);
  if (format == ReportFormat::json) return json_report(result);
  return render_report(std::span(&result, 1), format, style);
}

std::string render_report(std::span<const Result> results, ReportFormat format, const TextStyle& style) {
  const auto each = [&](auto render) {
    std::string text;
    for (const Result& result : results) text += render(result);
    return text;
  };
  const auto entry = [&](const Result& result) { return text_entry(result, style); };
  switch (format) {
    case ReportFormat::text: return each(entry) + text_summary(results, style);
    case ReportFormat::json: return json_report(results);
    case ReportFormat::json_lines: return each(json_line);
    case ReportFormat::junit: return junit_report(results);
    case ReportFormat::markdown: return markdown_report(results);
    case ReportFormat::html: return html_report(results);
    case ReportFormat::github: return each(github_annotations) + text_summary(results, style);
  }
  std::unreachable();
}

}  // namespace onnxfix
