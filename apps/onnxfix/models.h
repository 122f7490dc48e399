#pragma once

#include "command_line.h"

namespace onnxfix {

/// The models that a command was given, and where they go.
struct Models {
  Strings inputs;
  std::string output;
  bool in_place = false;
  bool dry_run = false;
};

using Treatment = Result (*)(const Job& job, const Settings& settings);

/// Treats one model here, or many in workers, with the settings of `app` and onnxfix.toml. Publishes the
/// results and returns the exit code.
int treat_models(const CLI::App& app, Command command, const Models& models, Treatment treat);

}  // namespace onnxfix
