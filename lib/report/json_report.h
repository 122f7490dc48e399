#pragma once

// The reports that docs/report.schema.json describes.

#include <span>
#include <string>
#include <string_view>

#include "report/result.h"

namespace onnxfix {

std::string json_report(const Result& result);
std::string json_report(std::span<const Result> results);

/// One line of JSON Lines, with its line break.
std::string json_line(const Result& result);

/// The reverse of `json_line`: every report on what it returns equals that on the original. Only a finding's
/// meaning, alternatives and footprint, which no report shows, are left behind. Throws FileError.
Result parse_json_line(std::string_view line);

}  // namespace onnxfix
