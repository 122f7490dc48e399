#include "pipeline/check.h"

#include "commands.h"
#include "configuration.h"
#include "models.h"
#include "passes/rules.h"

namespace onnxfix {

Action define_check(CLI::App& command) {
  const auto models = std::make_shared<Models>();
  command.add_option("IN", models->inputs, "The models and folders to check")->required();
  add_options(command, Command::check);
  add_config_options(command);
  return [&command, models] {
    return treat_models(command, Command::check, *models, [](const Job& job, const Settings& settings) {
      if (settings.fail_on > FailOn::warning) throw UsageError("--fail-on: check takes 'error' or 'warning'");
      return check(job, all_rules(), settings.fail_on == FailOn::warning ? Severity::warning : Severity::error);
    });
  };
}

}  // namespace onnxfix
