#include "output.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/error.h"
#include "io/staged_file.h"

namespace onnxfix {
namespace {

void write_files(const OutputOptions& options, const auto& subject) {
  const TextStyle plain{.verbosity = std::max(options.verbosity, 0), .diff = options.show_diff};
  for (const std::string& path : options.reports)
    write_file(path, render_report(subject, report_format_of(path), plain));
}

/// The files come first, since a reader that closes the pipe ends the program.
void write_and_print(const OutputOptions& options, const auto& subject) {
  const auto print = [&] { fmt::print("{}", render_report(subject, options.format, options.style())); };
  try {
    write_files(options, subject);
  } catch (const FileError&) {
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
  const auto resolved = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  for (const std::string& report : reports) {
    const std::filesystem::path target = resolved(report);
    if (!target.empty() && std::ranges::contains(models, target, resolved)) {
      throw UsageError("--report {} would replace a model", report);
    }
  }
}

void OutputOptions::publish(const Result& result) const { write_and_print(*this, result); }
void OutputOptions::publish(std::span<const Result> results) const { write_and_print(*this, results); }

}  // namespace onnxfix
