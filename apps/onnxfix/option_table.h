#pragma once

// The one list of options. The command line, onnxfix.toml and the Python package are all made from it, so a new row in
// option_table.cpp is all that a new option takes.

#include "settings.h"

namespace onnxfix {

/// The commands that take an option. Combine them with `|`.
enum class Command : uint8_t { repair = 1, check = 2, diff = 4, run = 8, merge = 16 };

constexpr Command operator|(Command a, Command b) { return Command(std::to_underlying(a) | std::to_underlying(b)); }

/// One value of an option. A flag's is "true" or "false".
struct Word {
  /// Before the last `=`, for a table.
  std::string key;
  std::string text;
};

struct Option {
  enum class Form : uint8_t {
    flag,
    single,
    /// It may be repeated.
    list,
    /// The same, and commas separate values too.
    comma_list,
    /// NAME=VALUE, which may be repeated.
    table,
  };

  /// What a value is. A config file's paths and patterns start at its own folder. A `program` is run, so a
  /// config file that was merely found can't give one.
  enum class Content : uint8_t {
    text,
    integer,
    number,
    byte_size,
    dims,
    path,
    name_or_path,
    values_or_path,
    pattern,
    program
  };

  enum class Scope : uint8_t {
    /// It bears on a model's result, and a section of onnxfix.toml may set it.
    model,
    /// A section may set it, but a model that was finished under another value needn't be done again.
    model_limit,
    /// It is about the whole run.
    run,
    /// The same, and it has no use in the Python package.
    command_line_run,
  };

  /// Without its hyphens, as onnxfix.toml spells it.
  std::string_view name;
  Form form;
  Content content = Content::text;
  /// What --help calls the value.
  std::string_view placeholder;
  std::string_view help;
  Command commands;
  /// Throws UsageError.
  void (*set)(Settings&, const Word&);
  Scope scope = Scope::model;
  char letter = 0;
  /// The flag that it can't go with.
  std::string_view excludes;

  bool is_for(Command any) const { return (std::to_underlying(commands) & std::to_underlying(any)) != 0; }
  bool is_about_the_run() const { return scope >= Scope::run; }

  /// Throws UsageError, with the option's name.
  void apply(Settings& settings, std::span<const std::string> words) const;
  /// Where in a word the name of a file starts, if it names one.
  std::optional<size_t> file_in(const std::string& word) const;
};

struct OptionGroup {
  std::string_view title;
  std::vector<Option> options;
};

std::span<const OptionGroup> option_groups();

/// Throws UsageError, with the nearest name.
const Option& option_named(const std::string& name);

}  // namespace onnxfix
