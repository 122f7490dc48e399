#include "output.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "io/paths.h"
#include "report/report_file.h"

namespace onnxfix {
namespace {

/// A report shows a model's graph and its small weights.
Readers readers_of(std::span<const Result> results) {
  Readers readers;
  for (const Result& result : results) {
    readers.add_source(result.input);
    readers.add_source(result.compared_with);
  }
  return readers;
}

Readers readers_of(const Result& result) { return readers_of(std::span(&result, 1)); }

void write_files(const OutputOptions& options, const auto& subject) {
  const BudgetScope scope({.seconds = options.timeout});
  const TextStyle plain{.verbosity = std::max(options.verbosity, 0), .diff = options.show_diff};
  for (const std::string& path : options.reports)
    write_report(path, render_report(subject, report_format_of(path), plain), readers_of(subject));
}

/// The files come first, since a reader that closes the pipe ends the program.
void write_and_print(const OutputOptions& options, const auto& subject) {
  const auto print = [&] { fmt::print("{}", render_report(subject, options.format, options.style())); };
  try {
    write_files(options, subject);
  } catch (const Error&) {
    print();
    throw;
  }
  print();
}

}  // namespace

TextStyle OutputOptions::style() const {
  const char* no_color = std::getenv("NO_COLOR");
  const bool suits = ::isatty(STDOUT_FILENO) && !(no_color && *no_color);
  return {color.value_or(suits), verbosity, show_diff};
}

bool OutputOptions::needs_diff() const {
  return show_diff || shows_diff(format) || std::ranges::any_of(reports, shows_diff, report_format_of);
}

void OutputOptions::protect(const std::vector<std::string>& models) const {
  for (const std::string& report : reports) {
    const std::filesystem::path target = real_path(report);
    if (!target.empty() && std::ranges::contains(models, target, real_path)) {
      throw UsageError("--report {} would replace a model", report);
    }
    require_place_for_report(report);
  }
}

void OutputOptions::publish(const Result& result) const { write_and_print(*this, result); }
void OutputOptions::publish(std::span<const Result> results) const { write_and_print(*this, results); }

}  // namespace onnxfix
