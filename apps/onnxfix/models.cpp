#include "models.h"

#include "configuration.h"
#include "passes/rules.h"
#include "rewrite/driver.h"
#include "zoo/pattern.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

bool is_batch(const Models& models, const ZooOptions& zoo) {
  const std::string& first = models.inputs.front();
  if (std::error_code absent; models.inputs.size() > 1 || fs::is_directory(first, absent)) return true;
  // A hook passes whichever files changed, so one alone must be left out just as it would be among others.
  const auto excludes = [&](const std::string& pattern) { return matches(pattern, first, fs::current_path()); };
  return models.output.empty() && (zoo.shard.count > 1 || std::ranges::any_of(zoo.exclude, excludes));
}

}  // namespace

int treat_models(const CLI::App& app, Command command, const Models& models, Treatment treat) {
  Configuration configuration(app, command);
  const Settings& overall = configuration.overall();
  OutputOptions output = overall.output;
  output.show_diff = models.dry_run;
  Strings paths = models.inputs;
  paths.push_back(models.output);
  output.protect(paths);

  std::map<const Configuration::Resolved*, Recipe> recipes;
  const auto recipe_for = [&](const std::string& model) -> const Recipe& {
    const Configuration::Resolved& resolved = configuration.for_model(model);
    const auto [entry, is_new] = recipes.try_emplace(&resolved);
    if (is_new) {
      entry->second = {resolved.settings.job,
                       [&resolved, treat](const Job& job) { return treat(job, resolved.settings); },
                       resolved.identity + (output.needs_diff() ? "diff" : "")};
      entry->second.job.diff = output.needs_diff();
    }
    return entry->second;
  };

  if (is_batch(models, overall.zoo)) {
    check_rule_names(overall.job.selection, all_rules());
    const std::vector<Result> results = run_batch({.inputs = models.inputs,
                                                   .mirror = models.output,
                                                   .in_place = models.in_place,
                                                   .options = overall.zoo,
                                                   .budget = overall.job.budget,
                                                   .verbosity = output.verbosity,
                                                   .recipe_for = recipe_for});
    output.publish(results);
    return exit_code(results);
  }
  const Recipe& recipe = recipe_for(models.inputs.front());
  Job job = recipe.job;
  job.input = models.inputs.front();
  job.output = models.in_place ? job.input : models.output;
  const Result result = recipe.run(job);
  output.publish(result);
  return exit_code(result.status);
}

}  // namespace onnxfix
