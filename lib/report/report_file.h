#pragma once

#include <string>

#include "io/file_access.h"

namespace onnxfix {

/// Throws FileError if a report can't be written there without loss: the file exists, and is neither empty nor an
/// earlier report, or is write-protected.
void require_place_for_report(const std::string& path);

/// Checks that, and writes it. Throws FileError.
void write_report(const std::string& path, std::string content, const Readers& readers);

}  // namespace onnxfix
