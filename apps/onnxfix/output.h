#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/budget.h"
#include "report/report.h"

namespace onnxfix {

/// What to print, and which reports to write.
struct OutputOptions {
  std::vector<std::string> reports;
  ReportFormat format = ReportFormat::text;
  /// Absent to let the terminal decide.
  std::optional<bool> color;
  int verbosity = 0;
  /// Set by the commands whose point is the diff.
  bool show_diff = false;
  /// How many seconds to wait for another run that writes one of the reports.
  double timeout = Budget{}.seconds;

  TextStyle style() const;
  /// Whether anything will show a diff, so that it is worth working out.
  bool needs_diff() const;
  /// Before any work: throws if a report would replace a file that is no report, or one of these, which may not exist
  /// yet. A model can be a .json or .txt file too.
  void protect(const std::vector<std::string>& models) const;

  /// Prints the report, and writes the report files.
  void publish(const Result& result) const;
  void publish(std::span<const Result> results) const;
};

}  // namespace onnxfix
