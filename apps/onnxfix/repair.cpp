#include "pipeline/repair.h"

#include "commands.h"
#include "configuration.h"
#include "models.h"
#include "passes/rules.h"

namespace onnxfix {
namespace {

/// Tells OUT from the inputs.
Models sort_out(Models models) {
  Strings& paths = models.inputs;
  const auto is_absent = [](const std::string& path) {
    std::error_code absent;
    return !std::filesystem::exists(std::filesystem::symlink_status(path, absent));
  };
  const bool needs_out = !models.in_place && !models.dry_run;
  if (paths.empty() || std::ranges::contains(paths, "") || (needs_out && paths.size() != 2)) {
    throw UsageError("expected IN and OUT, or any number of IN with --in-place or --dry-run; see onnxfix --help");
  }
  if (needs_out) models.output = paths.back();
  if (needs_out || (models.dry_run && paths.size() == 2 && is_absent(paths.back()))) paths.pop_back();
  if (const auto absent = std::ranges::find_if(paths, is_absent);
      models.in_place && paths.size() > 1 && absent != paths.end()) {
    throw UsageError("there is no {}; --in-place takes only inputs", *absent);
  }
  return models;
}

}  // namespace

Action define_repair(CLI::App& command) {
  const auto models = std::make_shared<Models>();
  command.add_option("PATHS", models->inputs, "IN and OUT: the model or folder to repair, and where to write it");
  auto* dry_run = command.add_flag("--dry-run", models->dry_run, "Show the changes to each IN, and write no model");
  command.add_flag("--in-place", models->in_place, "Replace each IN")->excludes(dry_run);
  add_options(command, Command::repair);
  add_config_options(command);
  return [&command, models] {
    return treat_models(command, Command::repair, sort_out(*models),
                        [](const Job& job, const Settings&) { return repair(job, all_rules()); });
  };
}

}  // namespace onnxfix
