#include "command_line.h"
#include "commands.h"
#include "pipeline/in_runtime.h"

namespace onnxfix {

Action define_reduce(CLI::App& command) {
  const auto paths = std::make_shared<std::array<std::string, 2>>();
  command.add_option("IN", (*paths)[0], "The model that goes wrong in the runtime")->required();
  command.add_option("OUT", (*paths)[1], "Where to write the small one")->required();
  add_options(command, Command::run);
  return [&command, paths] {
    Job job = settings_from(command, Command::run).job;
    job.input = paths->front();
    job.output = paths->back();
    fmt::print("{}", reduce(job));
    return 0;
  };
}

}  // namespace onnxfix
