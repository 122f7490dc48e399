#include "commands.h"
#include "options.h"
#include "pipeline/compare_models.h"

namespace onnxfix {

Action define_diff(CLI::App& command) {
  struct Options {
    Job job;
    std::string other;
    OutputOptions output{.show_diff = true};
  };
  const auto options = std::make_shared<Options>();
  Job& job = options->job;
  command.add_option("A", job.input, "The model before")->required();
  command.add_option("B", options->other, "The model after")->required();
  add_data_options(command, job.data);
  command.add_flag_callback("--no-verify", [&job] { job.verify = false; }, "Compare only the graphs");
  add_output_options(command, options->output);
  add_budget_options(command, job.budget);

  return [options, &job] {
    options->output.protect({job.input, options->other});
    const Result result = compare_models(job, options->other);
    options->output.publish(result);
    return exit_code(result.status);
  };
}

}  // namespace onnxfix
