#pragma once

#include <string>

#include "report/result.h"

namespace onnxfix {

struct TextStyle {
  bool color = false;
  /// Below 0 only what went wrong. Above 0 every finding, where otherwise those of one rule are folded into one.
  int verbosity = 0;
};

/// The report for a terminal.
std::string text_report(const Result& result, const TextStyle& style);

}  // namespace onnxfix
