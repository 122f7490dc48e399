#include "zoo/merge.h"

#include "commands.h"
#include "output.h"

namespace onnxfix {

Action define_merge(CLI::App& command) {
  const auto files = std::make_shared<Strings>();
  const auto output = std::make_shared<OutputOptions>();
  command.add_option("FILES", *files, "Reports in JSON Lines, such as those of all shards")->required();
  add_output_options(command, *output);
  return [files, output] {
    const std::vector<Result> results = merge_reports(*files);
    output->publish(results);
    return exit_code(results);
  };
}

}  // namespace onnxfix
