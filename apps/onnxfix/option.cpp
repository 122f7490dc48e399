// What the three front ends do with a row of the table.

#include <filesystem>

#include "base/text.h"
#include "option_table.h"
#include "option_values.h"

namespace onnxfix {
namespace {

/// Where NAME ends in NAME=VALUE. A name may hold `=`, and so may a path, as in x=lr=0.1/x.npy.
size_t separator_in(const std::string& word, Option::Content content) {
  if (content != Option::Content::values_or_path || !is_datum_file(word)) return word.rfind('=');
  for (size_t equals = word.find('='); equals != std::string::npos; equals = word.find('=', equals + 1)) {
    if (std::error_code absent; std::filesystem::exists(word.substr(equals + 1), absent)) return equals;
  }
  return word.find('=');
}

}  // namespace

void Option::apply(Settings& settings, std::span<const std::string> words) const try {
  for (const std::string& word : words) {
    if (form == Form::table) {
      const size_t equals = separator_in(word, content);
      if (equals == std::string::npos) throw UsageError("expected NAME=VALUE, not '{}'", word);
      set(settings, {word.substr(0, equals), word.substr(equals + 1)});
    } else if (form == Form::comma_list) {
      for (const std::string& item : comma_separated_in(word)) set(settings, {.text = item});
    } else {
      set(settings, {.text = word});
    }
  }
} catch (const UsageError& error) {
  throw UsageError("--{}: {}", name, error.what());
}

std::optional<size_t> Option::file_in(const std::string& word) const {
  if (content == Content::path) return 0;
  if (content == Content::name_or_path && (lower_case(word).ends_with(".toml") || word.contains('/'))) return 0;
  if (content == Content::values_or_path && is_datum_file(word)) return separator_in(word, content) + 1;
  return std::nullopt;
}

const Option& option_named(const std::string& name) {
  Strings names;
  for (const OptionGroup& group : option_groups()) {
    for (const Option& option : group.options) {
      if (option.name == name) return option;
      names.emplace_back(option.name);
    }
  }
  throw UsageError("there is no key '{}'{}", name, did_you_mean(name, names));
}

}  // namespace onnxfix
