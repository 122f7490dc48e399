#include "io/data_placement.h"

#include <filesystem>
#include <set>

#include "base/text.h"
#include "io/paths.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Action = DataPlacement::Action;
using Paths = std::set<fs::path>;

Paths files_needed_by(const fs::path& model) {
  Paths paths;
  for (const std::string& location : data_locations(model))
    paths.insert(real_path(fs::absolute(model).parent_path() / location));
  return paths;
}

/// The files that the old model at the destination needs, and neither the source nor any model near it or them.
Paths files_owned_by(const fs::path& destination, const fs::path& source) {
  Paths owned = files_needed_by(destination);
  const auto disown = [&](const fs::path& model) {
    if (owned.empty() || real_name(model) == real_name(destination)) return;
    for (const fs::path& path : files_needed_by(model)) owned.erase(path);
  };
  disown(source);
  const fs::path folder = real_name(destination).parent_path();
  Paths folders{folder, folder.parent_path()};
  for (fs::path path : owned) {
    while (path.has_relative_path() && lies_within(path = path.parent_path(), folder)) folders.insert(path);
  }
  for (const fs::path& near : folders) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(near, unreadable)) {
      const bool is_model =
          lower_case(entry.path().extension().string()) == ".onnx" || format_of(entry.path()) != Format::binary;
      if (is_model) disown(entry.path());
    }
  }
  return owned;
}

}  // namespace

std::set<std::string> data_locations(const std::string& model) {
  std::set<std::string> locations;
  try {
    for_each_literal(*ModelFile(model).read(), [&](const Literal& literal, const std::string&) {
      if (literal.external) locations.insert(literal.external->location());
    });
  } catch (const Error&) {
    return {};
  }
  return locations;
}

bool same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

std::vector<DataPlacement> place_data_files(const ModelImage& image, const std::string& source,
                                            const std::string& destination) {
  std::vector<DataPlacement> placements;
  if (image.data_files.empty()) return placements;
  const fs::path folder = real_path(fs::absolute(destination).parent_path());
  std::optional<Paths> owned;
  const auto action_at = [&](const fs::path& path, const ModelImage::DataFile& file) -> std::optional<Action> {
    if (path == folder / fs::path(destination).filename()) return std::nullopt;
    if (!lies_within(real_path(path.parent_path()), folder)) {
      throw FileError("can't write {}: a link leads it out of the model's folder", path.string());
    }
    if (!fs::exists(fs::symlink_status(path))) return Action::create;
    if (!fs::is_regular_file(path)) return std::nullopt;
    // Runtimes reject a link, as the Hugging Face cache has them. A copy in its place harms nobody.
    if (same_file(file.source, path) || file.content.equals(Bytes::map(path))) {
      return fs::is_symlink(path) ? Action::create : Action::share;
    }
    if (!owned) owned = files_owned_by(destination, source);
    // After an interrupted replacement, the old model needs only the interim name.
    if (owned->contains(path.lexically_normal().concat(interim_suffix))) return Action::create;
    return owned->contains(path.lexically_normal()) ? std::optional(Action::replace) : std::nullopt;
  };
  for (const auto& [location, file] : image.data_files) {
    for (int number = 1;; ++number) {
      const std::string candidate = number == 1 ? location : fmt::format("{}.{}", location, number);
      const auto action =
          number > 1 && image.data_files.contains(candidate) ? std::nullopt : action_at(folder / candidate, file);
      if (!action) continue;
      placements.push_back({location, candidate, *action});
      break;
    }
  }
  return placements;
}

}  // namespace onnxfix
