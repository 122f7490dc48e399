#include "configuration.h"

#include <fmt/ranges.h>

#include "base/message.h"
#include "io/paths.h"
#include "io/stamp.h"
#include "passes/rules.h"
#include "rewrite/driver.h"
#include "zoo/pattern.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

void check_form(const Option& option, const Setting& setting) {
  const bool is_flag = option.form == Option::Form::flag;
  if (is_flag != (setting.form == Setting::Form::boolean)) {
    throw UsageError("'{}' takes {}", setting.key,
                     is_flag ? "true or false, without quotes" : "a value, not true or false");
  }
  if (setting.form == Setting::Form::list && option.form == Option::Form::single) {
    throw UsageError("'{}' takes one value, not a list", setting.key);
  }
  if (setting.form == Setting::Form::table && option.form != Option::Form::table) {
    throw UsageError("'{}' takes a value, not a table", setting.key);
  }
}

/// Makes the paths and patterns in it mean from here what they mean from `folder`.
void rebase(const Option& option, Setting& setting, const fs::path& folder) {
  for (std::string& word : setting.words) {
    const std::optional<size_t> start = option.file_in(word);
    const bool is_pattern = option.content == Option::Content::pattern;
    if ((start || is_pattern) && word.contains('\\')) throw UsageError("write paths with /");
    if (is_pattern) word = anchored_at(word, folder);
    if (start) word.replace(*start, word.npos, folder.lexically_proximate(fs::current_path()) / word.substr(*start));
  }
}

/// A file that was found may have come with a download, so it has no say over what lies outside its folder.
void require_writes_within(const std::vector<Setting>& settings, const fs::path& folder) {
  for (const Setting& setting : settings) {
    for (const fs::path report : setting.key == "report" ? setting.words : Strings{}) {
      if (!std::ranges::contains(report, "..") && lies_within(real_name(folder / report), folder)) continue;
      throw UsageError("{}: {} is outside this file's folder; to allow that, name the file with --config",
                       setting.place, report.string());
    }
  }
}

/// Nor may it start a program of its choice.
void require_no_program(const ConfigFile& file) {
  std::vector<Setting> all = file.settings;
  for (const ConfigFile::Section& section : file.sections) all.append_range(section.settings);
  for (const Setting& setting : all) {
    if (option_named(setting.key).content != Option::Content::program) continue;
    throw UsageError("{}: '{}' names a program to run; to allow that, name the file with --config", setting.place,
                     setting.key);
  }
}

/// Checks one part of the file by applying it to settings that nobody uses.
void prepare(std::vector<Setting>& part, const fs::path& folder, bool is_section) {
  Settings trial;
  for (auto setting = part.begin(); setting != part.end(); ++setting) {
    try {
      const Option& option = option_named(setting->key);
      if (is_section && option.is_about_the_run()) {
        throw UsageError("'{}' is about the whole run; put it above the first [[model]]", setting->key);
      }
      check_form(option, *setting);
      rebase(option, *setting, folder);
      option.apply(trial, setting->words);
      check_rule_names(trial.job.selection, all_rules());
      for (const Setting& other : std::span(part.begin(), setting)) {
        if (exclude_each_other(*setting, other)) throw UsageError("'{}' excludes '{}'", setting->key, other.key);
      }
    } catch (const Error& error) {
      throw UsageError("{}: {}", setting->place, error.what());
    }
  }
}

std::optional<std::string> config_path(const CLI::App& app) {
  if (const CLI::Option& named = *app.get_option("--config")) return named.as<std::string>();
  const CLI::Option& refused = *app.get_option("--no-config");
  return refused && refused.as<bool>() ? std::nullopt : ConfigFile::find();
}

/// Tells settings that give different results apart. A file counts with its size and time.
std::string identity_of(const Option& option, const Setting& setting) {
  std::string identity = fmt::format("{}={}", setting.key, setting.words);
  for (const std::string& word : setting.words) {
    if (const auto start = option.file_in(word)) identity += stamp_of(word.substr(*start));
  }
  return identity;
}

}  // namespace

void add_config_options(CLI::App& app) {
  app.option_defaults()->group("Configuration");
  CLI::Option* file = app.add_option("--config", "Read options from here, not from the nearest onnxfix.toml");
  app.add_flag("--no-config", "Read no onnxfix.toml")->excludes(file->type_name("FILE"));
}

Configuration::Configuration(const CLI::App& app, Command command) : command_line_(given_options(app, command)) {
  const std::optional<std::string> path = config_path(app);
  if (!path) return;
  file_ = ConfigFile::read(*path);
  if (app.count("--config") == 0) require_writes_within(file_.settings, file_.folder);
  prepare(file_.settings, file_.folder, false);
  for (ConfigFile::Section& section : file_.sections) prepare(section.settings, file_.folder, true);
  if (app.count("--config") == 0) require_no_program(file_);
  print_message("note: using the options in " + *path);
}

const Configuration::Resolved& Configuration::for_model(const std::string& path) {
  std::vector<size_t> sections;
  for (size_t i = 0; i < file_.sections.size(); ++i) {
    if (file_.sections[i].covers(path, file_.folder)) sections.push_back(i);
  }
  return resolve(sections);
}

const Configuration::Resolved& Configuration::resolve(const std::vector<size_t>& sections) {
  const auto [entry, is_new] = resolved_.try_emplace(sections);
  Resolved& resolved = entry->second;
  if (!is_new) return resolved;

  std::vector<Setting> winners;
  const auto lay_over = [&](const std::vector<Setting>& layer) {
    for (const Setting& setting : layer) {
      std::erase_if(winners,
                    [&](const Setting& old) { return old.key == setting.key || exclude_each_other(old, setting); });
      winners.push_back(setting);
    }
  };
  lay_over(file_.settings);
  for (const size_t section : sections) lay_over(file_.sections[section].settings);
  lay_over(command_line_);

  for (const Setting& setting : winners) {
    const Option& option = option_named(setting.key);
    option.apply(resolved.settings, setting.words);
    if (option.scope == Option::Scope::model) resolved.identity += identity_of(option, setting);
  }
  return resolved;
}

}  // namespace onnxfix
