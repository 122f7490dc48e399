#pragma once

#include <span>
#include <string>

#include "report/result.h"
#include "report/text_report.h"

namespace onnxfix {

/// See docs/reports.md.
enum class ReportFormat : uint8_t { text, json, json_lines, junit, markdown, html, github };

/// By extension. Throws UsageError if it stands for none.
ReportFormat report_format_of(const std::string& path);

/// Whether the format shows the diff without being asked to.
bool shows_diff(ReportFormat format);

/// The report on a single model.
std::string render_report(const Result& result, ReportFormat format, const TextStyle& style = {});
/// The report on a set of models. It has one form, even if the set happens to hold one model or none.
std::string render_report(std::span<const Result> results, ReportFormat format, const TextStyle& style = {});

}  // namespace onnxfix
