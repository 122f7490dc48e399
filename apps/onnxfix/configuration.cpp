#include "configuration.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "passes/rules.h"
#include "rewrite/driver.h"
#include "zoo/pattern.h"
#include "zoo/stamp.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Form = Setting::Form;

/// The options, on a command that nobody types.
class Options {
 public:
  explicit Options(Settings& settings) {
    command_.set_help_flag();
    add_all_options(command_, settings);
  }

  CLI::Option* find(const std::string& key) { return command_.get_option_no_throw("--" + key); }

  CLI::Option& at(const std::string& key) {
    if (CLI::Option* option = find(key)) return *option;
    Strings keys;
    for (const CLI::Option* option : command_.get_options()) keys.push_back(option->get_single_name());
    throw UsageError("there is no key '{}'{}", key, did_you_mean(key, keys));
  }

  void apply(const Setting& setting) {
    if (setting.words.empty()) return;
    CLI::Option& option = at(setting.key);
    option.add_result(setting.words);
    option.run_callback();
  }

  bool conflict(const Setting& a, const Setting& b) {
    return a.words != Strings{"false"} && b.words != Strings{"false"} && at(a.key).get_excludes().contains(&at(b.key));
  }

 private:
  CLI::App command_;
};

bool is_about_the_run(const CLI::Option& option) {
  return option.get_group() == "Output" || option.get_group() == "Folders" || option.get_group() == "Running";
}

/// Where in the word the name of a file starts, if it names one. The option's help text tells whether it can.
std::optional<size_t> file_in(const CLI::Option& option, const std::string& word) {
  const std::string type = option.get_type_name();
  if (type.starts_with("FILE") || type.starts_with("DIR")) return 0;
  if (!type.contains("FILE")) return std::nullopt;
  if (type.contains('=')) {
    return word.ends_with(".npy") || word.ends_with(".pb") ? std::optional(word.rfind('=') + 1) : std::nullopt;
  }
  return lower_case(word).ends_with(".toml") || word.contains('/') ? std::optional(0) : std::nullopt;
}

void check_form(const CLI::Option& option, const Setting& setting) {
  const bool is_flag = option.get_expected_min() == 0;
  if (is_flag != (setting.form == Form::boolean)) {
    throw UsageError("'{}' takes {}", setting.key,
                     is_flag ? "true or false, without quotes" : "a value, not true or false");
  }
  if (setting.form == Form::list && option.get_expected_max() <= 1) {
    throw UsageError("'{}' takes one value, not a list", setting.key);
  }
  if (setting.form == Form::table && !option.get_type_name().contains('=')) {
    throw UsageError("'{}' takes a value, not a table", setting.key);
  }
}

/// Makes the paths and patterns in it mean from here what they mean from `folder`.
void rebase(const CLI::Option& option, Setting& setting, const fs::path& folder) {
  for (std::string& word : setting.words) {
    const std::optional<size_t> start = file_in(option, word);
    const bool is_pattern = option.get_type_name() == "GLOB";
    if ((start || is_pattern) && word.contains('\\')) throw UsageError("write paths with /");
    if (is_pattern) word = anchored_at(word, folder);
    if (start) word.replace(*start, word.npos, folder.lexically_proximate(fs::current_path()) / word.substr(*start));
  }
}

/// Tries one part of the file on the options.
void prepare(std::vector<Setting>& part, const fs::path& folder, bool is_section) {
  Settings trial;
  Options options(trial);
  for (auto setting = part.begin(); setting != part.end(); ++setting) {
    try {
      const CLI::Option& option = options.at(setting->key);
      if (is_section && is_about_the_run(option) && setting->key != "timeout") {
        throw UsageError("'{}' is about the whole run; put it above the first [[model]]", setting->key);
      }
      check_form(option, *setting);
      rebase(option, *setting, folder);
      options.apply(*setting);
      check_rule_names(trial.job.request);
      for (const Setting& other : std::span(part.begin(), setting)) {
        if (options.conflict(*setting, other)) throw UsageError("'{}' excludes '{}'", setting->key, other.key);
      }
    } catch (const std::runtime_error& error) {
      throw UsageError("{}: {}", setting->place, error.what());
    }
  }
}

}  // namespace

void check_rule_names(const Request& request) {
  for (const Strings* names : {&request.select, &request.skip}) {
    for (const std::string& name : *names) find_rule(all_rules(), name);
  }
}

void add_config_options(CLI::App& command) {
  command.option_defaults()->group("Configuration");
  CLI::Option* file = command.add_option("--config", "Read options from here, not from the nearest onnxfix.toml");
  command.add_flag("--no-config", "Read no onnxfix.toml")->excludes(file->type_name("FILE"));
}

Configuration::Configuration(const CLI::App& command) {
  const CLI::Option& named = *command.get_option("--config");
  if (const auto path = named                          ? named.as<std::string>()
                        : command.count("--no-config") ? std::nullopt
                                                       : ConfigFile::find()) {
    file_ = ConfigFile::read(*path);
    prepare(file_.settings, file_.folder, false);
    for (ConfigFile::Section& section : file_.sections) prepare(section.settings, file_.folder, true);
  }
  Settings unused;
  Options options(unused);
  for (const CLI::Option* option : command.get_options()) {
    if (*option && options.find(option->get_single_name())) {
      command_line_.push_back({.key = option->get_single_name(), .words = option->results()});
    }
  }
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
  Options options(resolved.settings);
  std::vector<Setting> winners;
  const auto lay_over = [&](const std::vector<Setting>& layer) {
    for (const Setting& setting : layer) {
      std::erase_if(winners,
                    [&](const Setting& old) { return old.key == setting.key || options.conflict(old, setting); });
      winners.push_back(setting);
    }
  };
  lay_over(file_.settings);
  for (const size_t section : sections) lay_over(file_.sections[section].settings);
  lay_over(command_line_);

  for (const Setting& setting : winners) {
    options.apply(setting);
    const CLI::Option& option = options.at(setting.key);
    if (is_about_the_run(option)) continue;
    resolved.identity += fmt::format("{}={}", setting.key, setting.words);
    for (const std::string& word : setting.words) {
      if (const auto start = file_in(option, word)) resolved.identity += stamp_of(word.substr(*start));
    }
  }
  return resolved;
}

}  // namespace onnxfix
