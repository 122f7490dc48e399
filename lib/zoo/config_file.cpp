#include "zoo/config_file.h"

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "base/bytes.h"
#include "base/error.h"
#include "base/message.h"
#include "io/paths.h"
#include "target/toml_text.h"
#include "zoo/pattern.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Form = Setting::Form;

std::string place_of(const toml::source_region& region) {
  return fmt::format("{}:{}", region.path ? *region.path : "", region.begin.line);
}

std::string word_of(const toml::node& node) {
  const auto refuse = [&](std::string_view reason) { return UsageError("{}: {}", place_of(node.source()), reason); };
  if (const auto* text = node.as_string()) {
    if (text->get().empty()) throw refuse("the string is empty");
    if (std::ranges::any_of(text->get(), [](unsigned char letter) { return letter < ' '; })) {
      throw refuse("the string holds a control character; write paths with /");
    }
    return text->get();
  }
  if (const auto* integer = node.as_integer()) return fmt::to_string(integer->get());
  if (const auto* flag = node.as_boolean()) return fmt::to_string(flag->get());
  if (const auto* real = node.as_floating_point(); real && std::isfinite(real->get()))
    return fmt::to_string(real->get());
  throw refuse(node.is_table() ? "expected a value, not a table; a name with dots needs quotes"
                               : "expected a string, a finite number, true or false");
}

Strings words_of(const toml::node& node) {
  if (!node.is_array()) return {word_of(node)};
  Strings words;
  for (const toml::node& item : *node.as_array()) words.push_back(word_of(item));
  return words;
}

Setting setting_of(const toml::key& key, const toml::node& node) {
  Setting setting{.key = std::string(key.str()), .place = place_of(key.source())};
  std::ranges::replace(setting.key, '_', '-');
  if (const toml::table* table = node.as_table()) {
    setting.form = Form::table;
    for (const auto& [name, value] : *table) {
      setting.words.push_back(fmt::format("{}={}", name.str(), fmt::join(words_of(value), ",")));
    }
  } else {
    setting.form = node.is_boolean() ? Form::boolean : node.is_array() ? Form::list : Form::single;
    setting.words = words_of(node);
  }
  return setting;
}

/// All but the `reserved` key.
std::vector<Setting> settings_of(const toml::table& table, std::string_view reserved) {
  std::vector<Setting> settings;
  for (const auto& [key, node] : table) {
    if (key == reserved) continue;
    if (node.is_array_of_tables()) {
      throw UsageError("{}: there is no section [[{}]] here; did you mean [[model]]?", place_of(key.source()),
                       key.str());
    }
    Setting setting = setting_of(key, node);
    if (std::ranges::contains(settings, setting.key, &Setting::key)) {
      throw UsageError("{}: '{}' is set twice", setting.place, setting.key);
    }
    settings.push_back(std::move(setting));
  }
  return settings;
}

ConfigFile::Section section_of(const toml::table& table) {
  const toml::node* path = table.get("path");
  const Strings patterns = path ? words_of(*path) : Strings{};
  if (patterns.empty() || path->is_boolean()) {
    throw UsageError("{}: [[model]] needs a path, such as path = \"vision/*.onnx\"", place_of(table.source()));
  }
  if (std::ranges::any_of(patterns, [](const std::string& pattern) { return pattern.contains('\\'); })) {
    throw UsageError("{}: write paths with /", place_of(path->source()));
  }
  return {patterns, settings_of(table, "path")};
}

/// As for git, the user who ran sudo counts too.
bool is_trusted(uid_t owner) {
  const char* behind_sudo = ::geteuid() == 0 ? std::getenv("SUDO_UID") : nullptr;
  return owner == 0 || owner == ::geteuid() || (behind_sudo && std::to_string(owner) == behind_sudo);
}

/// Why another user could have put the file there, or changed it.
std::optional<std::string> reason_to_distrust(const fs::path& file) {
  for (const fs::path& path : {file, real_path(file), file.parent_path()}) {
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0) continue;
    const std::string subject = path == file ? "it" : path.string();
    if (!is_trusted(status.st_uid)) return subject + " belongs to another user";
    // In a sticky folder such as /tmp, others can add files but can't replace ours.
    const bool is_sticky = S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX) != 0;
    if ((status.st_mode & S_IWOTH) != 0 && !S_ISLNK(status.st_mode) && !is_sticky)
      return "anyone can write to " + subject;
  }
  return std::nullopt;
}

}  // namespace

bool ConfigFile::Section::covers(const std::string& model, const fs::path& folder) const {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches(pattern, model, folder); });
}

std::optional<std::string> ConfigFile::find() {
  std::error_code absent;
  for (fs::path folder = fs::current_path(absent);; folder = folder.parent_path()) {
    if (fs::path file = folder / "onnxfix.toml"; fs::exists(fs::symlink_status(file, absent))) {
      const std::optional<std::string> reason = reason_to_distrust(file);
      if (!reason) return file;
      print_message(
          fmt::format("note: ignoring {}, since {}; name it with --config to use it", file.string(), *reason));
    }
    if (!folder.has_relative_path()) return std::nullopt;
  }
}

ConfigFile ConfigFile::read(const std::string& path) {
  const toml::table root = parse_toml(Bytes::map(path).view(), path);
  ConfigFile file{real_name(path).parent_path(), settings_of(root, "model")};
  if (const toml::node* models = root.get("model")) {
    if (!models->is_array_of_tables()) {
      throw UsageError("{}: expected sections that begin with the line [[model]]", place_of(models->source()));
    }
    for (const toml::node& section : *models->as_array()) file.sections.push_back(section_of(*section.as_table()));
  }
  return file;
}

}  // namespace onnxfix
