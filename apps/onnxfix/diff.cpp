#include "command_line.h"
#include "commands.h"
#include "pipeline/compare_models.h"

namespace onnxfix {

Action define_diff(CLI::App& command) {
  const auto models = std::make_shared<std::array<std::string, 2>>();
  command.add_option("A", (*models)[0], "The model before")->required();
  command.add_option("B", (*models)[1], "The model after")->required();
  add_options(command, Command::diff);

  return [&command, models] {
    const auto& [before, after] = *models;
    Settings settings = settings_from(command, Command::diff);
    const FailOn fail_on = settings.fail_on.value_or(FailOn::changes);
    if (fail_on < FailOn::changes) throw UsageError("--fail-on: diff takes 'changes' or 'outputs'");
    if (fail_on == FailOn::outputs && !settings.job.verify) throw UsageError("--fail-on outputs excludes --no-verify");
    settings.job.input = before;
    settings.output.show_diff = true;
    settings.output.protect({before, after});
    const Result result = compare_models(settings.job, after, fail_on == FailOn::outputs);
    settings.output.publish(result);
    return exit_code(result.status);
  };
}

}  // namespace onnxfix
