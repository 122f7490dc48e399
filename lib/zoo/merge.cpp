#include "zoo/merge.h"

#include <map>
#include <ranges>

#include "base/bytes.h"
#include "base/error.h"
#include "report/json_report.h"

namespace onnxfix {

std::vector<Result> merge_reports(const Strings& paths) {
  std::map<std::pair<std::string, std::string>, Result> results;
  for (const std::string& path : paths) {
    const Bytes content = Bytes::map(path);
    for (const auto [index, part] : std::views::split(content.view(), '\n') | std::views::enumerate) {
      const std::string_view line(part);
      if (line.find_first_not_of(" \t\r") == line.npos) continue;
      try {
        const Result result = parse_json_line(line);
        results[{result.input, result.compared_with}] = result;
      } catch (const FileError& error) {
        throw FileError("{}:{}: {}", path, index + 1, error.what());
      }
    }
  }
  return results | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

}  // namespace onnxfix
