#pragma once

// The table of options, on the command line.

#include <CLI/CLI.hpp>

#include "option_table.h"
#include "zoo/config_file.h"

namespace onnxfix {

/// Declares the options that the command takes. Parsing only collects their words.
void add_options(CLI::App& app, Command command);

/// Those that were given, after parsing.
std::vector<Setting> given_options(const CLI::App& app, Command command);

/// Whether both are flags that are on, and can't go together.
bool exclude_each_other(const Setting& a, const Setting& b);

/// For a command that reads no onnxfix.toml.
Settings settings_from(const CLI::App& app, Command command);

}  // namespace onnxfix
