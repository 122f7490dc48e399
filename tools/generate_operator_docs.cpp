// Rewrites the tables at the end of docs/operators.md from the tables of differences and of kernels, or checks that
// they are current.

#include <fmt/ranges.h>

#include <ranges>

#include "exec/kernel_table.h"
#include "io/staged_file.h"
#include "legalize/differences.h"
#include "schema/function_body.h"

namespace onnxfix {
namespace {

constexpr std::string_view marker =
    "<!-- The rest is written by build/bin/generate_operator_docs docs/operators.md -->\n";

std::string_view what_conversions_do(const Difference& difference) {
  switch (difference.kind) {
    case Difference::Kind::reading: return difference.keep ? "Keeps it" : "Keeps the op, or refuses";
    case Difference::Kind::bug: return "Avoids it";
    case Difference::Kind::corner: return "Ignores it";
    case Difference::Kind::followed: return "Follows it";
  }
  std::unreachable();
}

std::string table_of_differences() {
  std::string text = "\n| Op | When | onnxruntime | The standard | A conversion |\n|---|---|---|---|---|\n";
  for (const Difference& row : all_differences()) {
    text += fmt::format("| {} | {} | {} | {} | {} |\n", fmt::join(row.op_names(), ", "), row.when, row.in_onnxruntime,
                        row.in_standard, what_conversions_do(row));
  }
  return text;
}

constexpr std::string_view about_all_operators = R"(
## All operators

A kernel serves every version of its op, unless the table lists where a new meaning starts. An op without a kernel runs
by the function body that the standard gives it. † marks a version that the standard removed or never had.
)";

std::string how_it_runs(const OpName& op) {
  Ints meanings;
  for (const KernelEntry& entry : all_kernels()) {
    if (entry.op == format_as(op)) meanings.push_back(entry.since);
  }
  if (meanings.size() > 1) return fmt::format("kernels for {}", fmt::join(meanings, ", "));
  if (meanings.size() == 1) return "kernel";
  return std::ranges::any_of(schema_versions(op), has_function_body) ? "function body" : "**doesn't run**";
}

std::string table(const std::string& domain) {
  std::string text =
      fmt::format("\n### {}\n\n| Op | Versions | Runs by |\n|---|---|---|\n", domain.empty() ? "ai.onnx" : domain);
  for (const std::string& type : op_types(domain)) {
    const OpName op{type, domain};
    const auto versions =
        schema_versions(op) | std::views::transform([](const Schema& schema) {
          return fmt::format("{}{}", schema.since, schema.standard || !schema.op.domain.empty() ? "" : "†");
        });
    text += fmt::format("| {} | {} | {} |\n", type, fmt::join(versions, ", "), how_it_runs(op));
  }
  return text;
}

int generate(const std::string& path, bool only_check) {
  const std::string page(Bytes::map(path).view());
  std::string current = page.substr(0, page.find(marker)).append(marker);
  current += table_of_differences().append(about_all_operators);
  for (const char* domain : {"", "ai.onnx.ml", "ai.onnx.preview", "ai.onnx.preview.training", "com.microsoft"}) {
    current += table(domain);
  }
  if (current == page) return 0;
  if (only_check) throw Error("{} is out of date: run generate_operator_docs on it", path);
  write_file(path, current);
  return 0;
}

}  // namespace
}  // namespace onnxfix

int main(int argc, char** argv) {
  try {
    const bool only_check = argc == 3 && std::string_view(argv[1]) == "--check";
    if (argc != 2 && !only_check) throw onnxfix::UsageError("usage: generate_operator_docs [--check] PAGE");
    return onnxfix::generate(argv[argc - 1], only_check);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
