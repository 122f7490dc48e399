#pragma once

#include <map>
#include <optional>

#include "command_line.h"

namespace onnxfix {

/// --config --no-config
void add_config_options(CLI::App& app);

/// Lays the command line over onnxfix.toml. Both go through the same table of options.
class Configuration {
 public:
  struct Resolved {
    Settings settings;
    /// Of the options that bear on a model's result, and the files that they name.
    std::string identity;
  };

  /// `app` has been parsed. Throws UsageError on any mistake in the file, whichever model it is about.
  Configuration(const CLI::App& app, Command command);

  const Settings& overall() { return resolve({}).settings; }
  const Resolved& for_model(const std::string& path);

 private:
  const Resolved& resolve(const std::vector<size_t>& sections);

  ConfigFile file_;
  std::vector<Setting> command_line_;
  /// By the sections that apply.
  std::map<std::vector<size_t>, Resolved> resolved_;
};

}  // namespace onnxfix
