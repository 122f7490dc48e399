#pragma once

#include <CLI/CLI.hpp>

#include "output.h"
#include "zoo/batch.h"

namespace onnxfix {

/// All that the main job and `check` take from the command line or from onnxfix.toml.
struct Settings {
  Job job;
  Severity fail_on = Severity::error;
  ZooOptions zoo;
  OutputOptions output;
};

void add_repair_options(CLI::App& command, Settings& settings);
void add_check_options(CLI::App& command, Settings& settings);
/// Those of both, which are the keys of onnxfix.toml.
void add_all_options(CLI::App& command, Settings& settings);

}  // namespace onnxfix
