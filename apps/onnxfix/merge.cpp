#include "zoo/merge.h"

#include "command_line.h"
#include "commands.h"

namespace onnxfix {

Action define_merge(CLI::App& command) {
  const auto files = std::make_shared<Strings>();
  command.add_option("FILES", *files, "Reports in JSON Lines, such as those of all shards")->required();
  add_options(command, Command::merge);
  return [&command, files] {
    const OutputOptions output = settings_from(command, Command::merge).output;
    const std::vector<Result> results = merge_reports(*files);
    output.publish(results);
    return exit_code(results);
  };
}

}  // namespace onnxfix
