#include "pipeline/repair.h"

#include "commands.h"
#include "options.h"
#include "passes/rules.h"

namespace onnxfix {

Action define_repair(CLI::App& command) {
  struct Options {
    Job job;
    OutputOptions output;
    bool dry_run = false;
    bool in_place = false;
  };
  const auto options = std::make_shared<Options>();
  Job& job = options->job;
  command.add_option("IN", job.input, "The model to repair");
  auto* out = command.add_option("OUT", job.output, "Where to write the result");
  auto* dry_run = command.add_flag("--dry-run", options->dry_run, "Show the changes, and write no model");
  command.add_flag("--in-place", options->in_place, "Replace IN")->excludes(out, dry_run);
  add_rule_options(command, job.request);
  command.add_flag("--partial", job.partial, "Write the model although defects remain; still exit 1");
  add_conversion_options(command, job.request);
  add_data_options(command, job.data);
  command.add_flag_callback("--no-verify", [&job] { job.verify = false; }, "Run nothing");
  command.add_flag("--allow-unverified", job.allow_unverified, "Write the model even if a fix could not be exercised");
  add_output_options(command, options->output);
  add_budget_options(command, job.budget);

  return [options, &job] {
    if (options->in_place) job.output = job.input;
    if (job.input.empty() || (job.output.empty() && !options->dry_run)) {
      throw UsageError("expected IN and OUT, or IN with --in-place or --dry-run; see onnxfix --help");
    }
    if (options->dry_run) job.output.clear();
    options->output.show_diff = options->dry_run;
    options->output.protect({job.input, job.output});
    job.diff = options->output.needs_diff();
    const Result result = repair(job, all_rules());
    options->output.publish(result);
    return exit_code(result.status);
  };
}

}  // namespace onnxfix
