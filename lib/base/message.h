#pragma once

#include <string_view>

namespace onnxfix {

/// Prints a line for people on stderr, made printable. A log that is full or closed is no reason to stop, so that
/// failure is ignored.
void print_message(std::string_view text);

}  // namespace onnxfix
