#pragma once

#include <string>

#include "report/result.h"

namespace onnxfix {

struct TextStyle {
  bool color = false;
  /// Below 0 only what went wrong. Above 0 every finding, where otherwise those of one rule are folded into one.
  int verbosity = 0;
  /// Show the diff, if the result has one.
  bool diff = false;
};

/// The report for a terminal.
std::string text_report(const Result& result, const TextStyle& style);

/// The two parts of the report on many models: an entry for each, and the closing table by rule and status.
std::string text_entry(const Result& result, const TextStyle& style);
std::string text_summary(std::span<const Result> results, const TextStyle& style);

}  // namespace onnxfix
