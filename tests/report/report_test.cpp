#include "report/report.h"

#include <catch2/catch_test_macros.hpp>
#include <random>

#include "base/error.h"
#include "report/json_report.h"

namespace onnxfix {
namespace {

Result result_with(const std::string& text, size_t count) {
  Result result{.input = text, .status = Status::failed, .error = text, .model = ModelSummary{text, 13, 1, 2}};
  result.findings.assign(count, {.rule = "rule", .safety = Safety::unsafe, .location = text, .message = text});
  result.verification = {.verdict = Verdict::differs, .reason = text, .runs = {text}, .end_to_end_diff = 0.1};
  result.diff.emplace().hunks.assign(count, {text, {"+ " + text}, {{{text, true}}, {{0, 0}}}});
  return result;
}

TEST_CASE("a result survives its JSON line, whatever bytes it holds") {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 100; ++round) {
    std::string text = "\xEE\xBE\x80\xED\xA0\x80\xF4\x90\x80\x80\xC0\x80";
    for (int i = 0; i < 20; ++i) text += static_cast<char>(random());
    const Result result = result_with(text, 2);
    const Result back = parse_json_line(json_line(result));
    REQUIRE(back.input == text);
    REQUIRE(json_line(back) == json_line(result));
    REQUIRE(render_report(back, ReportFormat::markdown) == render_report(result, ReportFormat::markdown));
  }
  for (const char* line : {"", "{}", "[1]", R"({"schema": 2})"}) CHECK_THROWS_AS(parse_json_line(line), FileError);
}

TEST_CASE("Markdown fits in a comment") {
  const std::string text(1000, 'x');
  CHECK(render_report(result_with(text, 500), ReportFormat::markdown).size() < 65'536);
  CHECK(render_report(std::vector(200, result_with(text, 5)), ReportFormat::markdown).size() < 65'536);
}

}  // namespace
}  // namespace onnxfix
