// What the three front ends do with a row of the table.

#include "base/text.h"
#include "option_table.h"
#include "option_values.h"

namespace onnxfix {

void Option::apply(Settings& settings, std::span<const std::string> words) const try {
  for (const std::string& word : words) {
    if (form == Form::table) {
      const size_t equals = word.rfind('=');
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
  if (content == Content::values_or_path && (word.ends_with(".npy") || word.ends_with(".pb")))
    return word.rfind('=') + 1;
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
