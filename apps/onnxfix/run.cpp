#include "pipeline/run.h"

#include "base/message.h"
#include "command_line.h"
#include "commands.h"

namespace onnxfix {

Action define_run(CLI::App& command) {
  const auto job = std::make_shared<RunJob>();
  command.add_option("MODEL", job->model, "The model to execute")->required();
  add_options(command, Command::run);
  command.option_defaults()->group("Output");
  CLI::Option* save =
      command.add_option("--save", job->save, "Write the inputs and outputs, as --test-data reads them")
          ->type_name("DIR");
  command
      .add_option_function<std::string>(
          "--save-format",
          [job](const std::string& format) { job->save_format = format == "pb" ? DataFormat::pb : DataFormat::npy; },
          "NAME.npy (the default), or input_N.pb and output_N.pb")
      ->check(CLI::IsMember({"npy", "pb"}))
      ->needs(save);
  command.add_flag("-v,--verbose", job->profile, "Show where the time went, and the first NaN or infinity");
  return [&command, job] {
    const Settings settings = settings_from(command, Command::run);
    job->data = settings.job.data;
    job->runtime = settings.job.runtime;
    job->budget = settings.job.budget;
    const std::vector<RunResult> results = run_model(*job);
    for (const RunResult& result : results) {
      fmt::print("{}", run_report(result));
      std::fflush(stdout);
      if (result.failure) print_message("error: " + *result.failure);
    }
    return std::ranges::all_of(results, &RunResult::passed) ? 0 : 1;
  };
}

}  // namespace onnxfix
