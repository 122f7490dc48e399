#include "target/built_in.h"

#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <ranges>

#include "base/error.h"
#include "base/text.h"

namespace onnxfix {
namespace {

struct File {
  /// "portable", "onnxruntime@1.16"
  std::string_view name;
  std::string_view text;
};

constexpr auto files = std::to_array<File>({
#include "built_in_targets.inc"
});

/// Empty if the text is no version.
Ints numbers_of(std::string_view version) {
  Ints numbers;
  for (const auto part : version | std::views::split('.')) {
    const auto [end, error] = std::from_chars(part.begin(), part.end(), numbers.emplace_back());
    if (error != std::errc{} || end != part.end()) return {};
  }
  return numbers;
}

const File* find_file(std::string_view name) {
  const auto* file = std::ranges::find(files, name, &File::name);
  return file == files.end() ? nullptr : file;
}

}  // namespace

Strings target_versions(std::string_view name) {
  const std::string prefix = fmt::format("{}@", name);
  Strings versions;
  for (const File& file : files) {
    if (file.name.starts_with(prefix)) versions.emplace_back(file.name.substr(prefix.size()));
  }
  std::ranges::sort(versions, {}, numbers_of);
  return versions;
}

BuiltInTarget find_built_in(std::string_view name_and_version) {
  const std::string_view name = name_and_version.substr(0, name_and_version.find('@'));
  const File* file = find_file(name);
  if (!file) {
    Strings names;
    for (const File& each : files) {
      if (!each.name.contains('@')) names.emplace_back(each.name);
    }
    throw UsageError("there is no target '{}'{} (built in: {}; a file's name must end in .toml)", name,
                     did_you_mean(name, names), fmt::join(names, ", "));
  }
  if (name == name_and_version) return {std::string(name), file->text};

  const std::string_view wanted = name_and_version.substr(name.size() + 1);
  const Strings versions = target_versions(name);
  if (versions.empty()) throw UsageError("the target '{}' has no versions", name);
  if (numbers_of(wanted).size() < 2) throw UsageError("'{}' is not a version, such as {}", wanted, versions.front());
  const auto newer = std::ranges::upper_bound(versions, numbers_of(wanted), {}, numbers_of);
  if (newer == versions.begin()) throw UsageError("the oldest {} that onnxfix knows is {}", name, versions.front());
  const std::string& version = *std::prev(newer);
  return {fmt::format("{} {}", name, version), find_file(fmt::format("{}@{}", name, version))->text};
}

}  // namespace onnxfix
