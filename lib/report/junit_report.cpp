#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "base/utf8.h"
#include "report/escape.h"
#include "report/formats.h"
#include "report/text_report.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

/// The rules whose findings are still open, and what else went wrong.
std::string headline(const Result& result) {
  std::vector<std::string> causes;
  for (const FindingGroup& group : group_findings(result.findings)) {
    if (!group.front()->fixed) causes.push_back(group.front()->rule);
  }
  for (const Remark& remark : objections(result)) causes.push_back(shortened(remark.text, 200));
  return printable(fmt::format("{}", fmt::join(causes, "; ")));
}

std::string test_case(const Result& result) {
  const bool compares = !result.compared_with.empty();
  const std::string details = escape_markup(text_report(result, {.verbosity = compares ? 1 : 0, .diff = compares}));
  const std::string body = exit_code(result.status) == 0
                               ? fmt::format("<system-out>{}</system-out>", details)
                               : fmt::format(R"(<{0} type="{1}" message="{2}">{3}</{0}>)",
                                             result.status == Status::error ? "error" : "failure", outcome(result),
                                             escape_markup(headline(result)), details);
  return fmt::format("    <testcase classname=\"onnxfix\" name=\"{}\" time=\"{:.3f}\">\n      {}\n    </testcase>\n",
                     escape_markup(printable(title(result))), result.seconds, body);
}

}  // namespace

std::string junit_report(std::span<const Result> results) {
  std::string cases;
  double seconds = 0;
  for (const Result& result : results) {
    cases += test_case(result);
    seconds += result.seconds;
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="onnxfix" tests="{}" failures="{}" errors="{}" skipped="0" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     results.size(), std::ranges::count(results, Status::failed, &Result::status),
                     std::ranges::count(results, Status::error, &Result::status), seconds, cases);
}

}  // namespace onnxfix
