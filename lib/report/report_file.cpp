#include "report/report_file.h"

#include <re2/re2.h>

#include "io/staged_file.h"
#include "io/stamp.h"

namespace onnxfix {
namespace {

/// By how each format begins. Plain text has no heading of its own, so it is known by its first or last line.
bool is_report(std::string_view text) {
  static const RE2 start(
      R"re(\{\s*"schema":\s*\d+,\s*"(input|models)":)re"        // JSON and JSON Lines
      R"(|<\?xml.*\n<testsuites>\s*<testsuite name="onnxfix")"  // JUnit
      R"(|## onnxfix: )"                                        // Markdown
      R"(|<!DOCTYPE html>\n(<.*\n){0,8}<title>onnxfix: )"       // HTML
      R"(|.*  .*\d nodes?, [\d.]+ ([KMGTPE]i)?B\n)"             // "m.onnx  opset 13, 4 nodes, 33 KiB"
      R"(|--- .*\n\+\+\+ .*\n(?s:.*)\nstructure: |(weight: .*\n)*structure: (the same|\d))"  // `onnxfix diff`
      R"(|verdict: the (models|outputs) )"                     // The same, since it gives its verdict first
      R"(|error: .*\n(  \| .*\n)*(nothing was written\n)?$)",  // A model that was never read
      RE2::Latin1);
  static const RE2 summary(R"((^|\n)[\d,]+ models?(: [\d,]+ (clean|repaired|failed|error).*)?\n$)", RE2::Latin1);
  constexpr size_t longest_summary = 200;
  return start.Match(text, 0, text.size(), RE2::ANCHOR_START, nullptr, 0) ||
         RE2::PartialMatch(text.substr(text.size() - std::min(text.size(), longest_summary)), summary);
}

}  // namespace

void require_place_for_report(const std::string& path) {
  require_replaceable(path);
  if (size_of(path) > 0 && !is_report(Bytes::map(path).view())) {
    throw FileError("can't write {}: it exists and is no onnxfix report; delete it, or choose another name", path);
  }
}

void write_report(const std::string& path, std::string content, const Readers& readers) {
  require_place_for_report(path);
  write_file(path, std::move(content), readers);
}

}  // namespace onnxfix
