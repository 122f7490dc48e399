#pragma once

// The formats that only `render_report` needs to know by name.

#include <span>
#include <string>

#include "report/result.h"

namespace onnxfix {

/// Workflow commands for GitHub Actions.
std::string github_annotations(const Result& result);
/// JUnit XML, with a test case for each model.
std::string junit_report(std::span<const Result> results);
/// GitHub's Markdown, short enough for a comment on a pull request.
std::string markdown_report(std::span<const Result> results);
/// One page that needs no other file.
std::string html_report(std::span<const Result> results);

}  // namespace onnxfix
