#pragma once

// The groups of options that several commands share.

#include <CLI/CLI.hpp>

#include "pipeline/job.h"
#include "report/result.h"
#include "report/text_report.h"

namespace onnxfix {

/// --select --skip --unsafe
void add_rule_options(CLI::App& command, Request& request);
/// --opset --target --without and the like
void add_conversion_options(CLI::App& command, Request& request);
/// --test-data --input --test-dim --seed --rtol --atol
void add_data_options(CLI::App& command, DataOptions& data);
/// --jobs --timeout --max-memory
void add_budget_options(CLI::App& command, Budget& budget);

struct OutputOptions {
  Strings reports;
  std::string format = "text";
  std::string color = "auto";
  int verbosity = 0;

  TextStyle style() const;
  /// Prints the result, and writes the report files.
  void publish(const Result& result) const;
};

/// --report --format --color -q -v
void add_output_options(CLI::App& command, OutputOptions& output);

}  // namespace onnxfix
