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
    settings.job.input = before;
    settings.output.show_diff = true;
    settings.output.protect({before, after});
    const Result result = compare_models(settings.job, after);
    settings.output.publish(result);
    return exit_code(result.status);
  };
}

}  // namespace onnxfix
