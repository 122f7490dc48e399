#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace onnxfix {

/// What a command does once its options are parsed. Returns the exit code.
using Action = std::function<int()>;

/// Each declares its options on `command`.
Action define_repair(CLI::App& command);
Action define_check(CLI::App& command);
Action define_explain(CLI::App& command);
Action define_merge(CLI::App& command);
Action define_diff(CLI::App& command);
Action define_inspect(CLI::App& command);
Action define_run(CLI::App& command);
Action define_reduce(CLI::App& command);

}  // namespace onnxfix
