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

void add_output_options(CLI::App& command, OutputOptions& output) {
  using enum ReportFormat;
  static const std::map<std::string, ReportFormat> formats{
      {"text", text}, {"json", json}, {"jsonl", json_lines}, {"markdown", markdown}, {"github", github}};
  command.option_defaults()->group("Output");
  command.add_option("--report", output.reports, "Write a report: .json, .jsonl, .xml (JUnit), .md, .html or .txt")
      ->allow_extra_args(false)
      ->each(report_format_of)
      ->type_name("FILE");
  command
      .add_option_function<std::string>(
          "--format", [&](const std::string& name) { output.format = formats.at(name); },
          "What to print: text, json, jsonl, markdown or github")
      ->check(CLI::IsMember(formats).description(""))
      ->type_name("FORMAT");
  command.add_option("--color", output.color, "When to use colour: auto, always or never")
      ->check(CLI::IsMember({"auto", "always", "never"}).description(""))
      ->type_name("WHEN");
  command.add_flag_callback("-q,--quiet", [&] { output.verbosity = -1; }, "Print only what went wrong");
  command.add_flag_callback("-v,--verbose", [&] { output.verbosity = 1; }, "Print every finding");
}

TextStyle OutputOptions::style() const {
  const char* no_color = std::getenv("NO_COLOR");
  const bool suits = ::isatty(STDOUT_FILENO) && !(no_color && *no_color);
  return {color == "always" || (color == "auto" && suits), verbosity, show_diff};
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
