#pragma once

// The groups of options that several commands share.

#include <CLI/CLI.hpp>

#include "output.h"
#include "pipeline/job.h"

namespace onnxfix {

/// --select --skip --unsafe
void add_rule_options(CLI::App& command, Request& request);
/// --opset --target --without and the like
void add_conversion_options(CLI::App& command, Request& request);
/// --test-data --input --test-dim --seed --rtol --atol
void add_data_options(CLI::App& command, DataOptions& data);
/// --jobs --timeout --max-memory
void add_budget_options(CLI::App& command, Budget& budget);

}  // namespace onnxfix
