#pragma once

// onnxfix.toml as it is written. Its keys are the options of the command line, which give them their meaning.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

namespace onnxfix {

struct Setting {
  enum class Form : uint8_t { boolean, single, list, table };

  /// With hyphens.
  std::string key;
  Form form = Form::single;
  /// As the command line would spell them. A table gives NAME=VALUE for each entry.
  Strings words;
  /// "FILE:LINE", for messages.
  std::string place;
};

struct ConfigFile {
  struct Section {
    Strings patterns;
    std::vector<Setting> settings;

    bool covers(const std::string& model, const std::filesystem::path& folder) const;
  };

  /// Where its paths and patterns start.
  std::filesystem::path folder;
  std::vector<Setting> settings;
  /// Each [[model]].
  std::vector<Section> sections;

  /// The nearest onnxfix.toml, in the working folder or above. One that another user could have put there is
  /// passed over, with a note on stderr.
  static std::optional<std::string> find();
  /// Throws FileError, or UsageError with the line at fault.
  static ConfigFile read(const std::string& path);
};

}  // namespace onnxfix
