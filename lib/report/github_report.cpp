#include <fmt/format.h>

#include "base/text.h"
#include "report/escape.h"
#include "report/formats.h"
#include "report/wording.h"

namespace onnxfix {
namespace {

std::string escape_data(std::string_view text) {
  return substitute(printable_lines(text), {{"%", "%25"}, {"\n", "%0A"}});
}

std::string escape_property(std::string_view text) {
  return substitute(escape_data(printable(text)), {{":", "%3A"}, {",", "%2C"}});
}

}  // namespace

std::string github_annotations(const Result& result) {
  std::string text;
  const std::string& file = result.compared_with.empty() ? result.input : result.compared_with;
  const auto annotate = [&](std::string_view level, std::string_view subject, std::string_view message) {
    // The log shows only the message, so that names the file too.
    text += fmt::format("::{} file={},title=onnxfix ({})::{}\n", level, escape_property(file), escape_property(subject),
                        escape_data(fmt::format("{}: {}", printable(file), message)));
  };
  // GitHub shows only ten annotations of a level, so one rule gets one.
  for (const FindingGroup& group : group_findings(result.findings)) {
    const Finding& first = *group.front();
    annotate(first.fixed ? "notice" : outcome(first), first.fixed ? "fixed " + first.rule : first.rule,
             describe(group, 5));
  }
  for (const Remark& remark : objections(result)) {
    annotate(exit_code(result.status) == 0 ? "warning" : "error", remark.label, remark.text);
  }
  return text;
}

}  // namespace onnxfix
