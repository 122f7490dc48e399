#include "settings.h"

#include "options.h"

namespace onnxfix {
namespace {

void add_fail_on(CLI::App& command, Severity& fail_on) {
  command
      .add_option_function<std::string>(
          "--fail-on",
          [&](const std::string& name) { fail_on = name == "error" ? Severity::error : Severity::warning; },
          "The mildest finding that makes it exit 1 (default: error)")
      ->check(CLI::IsMember({"error", "warning"}));
}

void add_zoo_options(CLI::App& command, ZooOptions& zoo) {
  command.option_defaults()->group("Folders");
  command.add_option("--exclude", zoo.exclude, "Leave out the files and folders that match")
      ->allow_extra_args(false)
      ->type_name("GLOB");
  command
      .add_option_function<std::string>(
          "--shard", [&](const std::string& text) { zoo.shard = Shard::parse(text); }, "Do only the Kth of N parts")
      ->type_name("K/N");
}

}  // namespace

void add_repair_options(CLI::App& command, Settings& settings) {
  Job& job = settings.job;
  add_rule_options(command, job.request);
  command.add_flag("--partial", job.partial, "Write the model although defects remain; still exit 1");
  add_conversion_options(command, job.request);
  add_data_options(command, job.data);
  command.add_flag_callback("--no-verify", [&job] { job.verify = false; }, "Run nothing");
  command.add_flag("--allow-unverified", job.allow_unverified, "Write the model even if a fix could not be exercised");
  add_output_options(command, settings.output);
  add_budget_options(command, job.budget);
  add_zoo_options(command, settings.zoo);
  command.add_flag("--copy-rest", settings.zoo.copy_rest, "Also copy the files that are no models");
}

void add_check_options(CLI::App& command, Settings& settings) {
  add_rule_options(command, settings.job.request);
  add_fail_on(command, settings.fail_on);
  add_conversion_options(command, settings.job.request);
  add_output_options(command, settings.output);
  add_budget_options(command, settings.job.budget);
  add_zoo_options(command, settings.zoo);
}

void add_all_options(CLI::App& command, Settings& settings) {
  add_repair_options(command, settings);
  command.option_defaults()->group("Rules");
  add_fail_on(command, settings.fail_on);
}

}  // namespace onnxfix
