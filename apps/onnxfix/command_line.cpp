#include "command_line.h"

#include "option_values.h"

namespace onnxfix {
namespace {

std::string long_name(std::string_view name) { return fmt::format("--{}", name); }

void declare(CLI::App& app, const Option& option, std::string_view group) {
  const std::string names = (option.letter ? fmt::format("-{},", option.letter) : "") + long_name(option.name);
  const std::string help(option.help);
  CLI::Option* declared = option.form == Option::Form::flag ? app.add_flag(names, help) : app.add_option(names, help);
  declared->group(std::string(group));
  if (option.form == Option::Form::flag) return;
  declared->type_name(std::string(option.placeholder));
  // Each time that it is given it takes one word, so that it can't swallow IN and OUT.
  if (option.form != Option::Form::single) declared->take_all();
  if (option.form == Option::Form::comma_list) declared->delimiter(',');
}

}  // namespace

void add_options(CLI::App& app, Command command) {
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (option.is_for(command)) declare(app, option, group.title);
    }
  }
}

std::vector<Setting> given_options(const CLI::App& app, Command command) {
  std::vector<Setting> given;
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (!option.is_for(command)) continue;
      const Strings& words = app.get_option(long_name(option.name))->results();
      if (option.form == Option::Form::single && words.size() > 1) throw UsageError("--{} is given twice", option.name);
      if (!words.empty()) given.push_back({.key = std::string(option.name), .words = words});
    }
  }
  for (const Setting& one : given) {
    const auto rival = std::ranges::find_if(given, std::bind_front(exclude_each_other, std::cref(one)));
    if (rival != given.end()) throw UsageError("--{} excludes --{}", one.key, rival->key);
  }
  return given;
}

bool exclude_each_other(const Setting& a, const Setting& b) {
  const bool are_rivals = option_named(a.key).excludes == b.key || option_named(b.key).excludes == a.key;
  return are_rivals && is_on(a.words.back()) && is_on(b.words.back());
}

Settings settings_from(const CLI::App& app, Command command) {
  Settings settings;
  for (const Setting& setting : given_options(app, command)) option_named(setting.key).apply(settings, setting.words);
  return settings;
}

}  // namespace onnxfix
