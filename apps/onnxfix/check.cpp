#include "pipeline/check.h"

#include "commands.h"
#include "options.h"
#include "passes/rules.h"

namespace onnxfix {

Action define_check(CLI::App& command) {
  struct Options {
    Strings inputs;
    std::string fail_on = "error";
    Job job;
    OutputOptions output;
  };
  const auto options = std::make_shared<Options>();
  command.add_option("IN", options->inputs, "The models to check")->required();
  command.add_option("--fail-on", options->fail_on, "The mildest finding that makes it exit 1 (default: error)")
      ->check(CLI::IsMember({"error", "warning"}));
  add_rule_options(command, options->job.request);
  add_conversion_options(command, options->job.request);
  add_output_options(command, options->output);
  add_budget_options(command, options->job.budget);

  return [options] {
    if (options->inputs.size() > 1 && !options->output.reports.empty()) throw UsageError("--report takes one model");
    int code = 0;
    for (const std::string& input : options->inputs) {
      options->job.input = input;
      const Result result =
          check(options->job, all_rules(), options->fail_on == "warning" ? Severity::warning : Severity::error);
      options->output.publish(result);
      code = std::max(code, exit_code(result.status));
    }
    return code;
  };
}

}  // namespace onnxfix
