#include "io/data_placement.h"

#include <filesystem>
#include <ranges>

#include "io/data_names.h"
#include "io/data_users.h"
#include "io/paths.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Action = DataPlacement::Action;

/// The folder of a destination, as it is now.
class OutputFolder {
 public:
  OutputFolder(const InputFiles& input, const std::string& destination)
      : model_(real_name(destination)), folder_(model_.parent_path()), users_(folder_) {
    if (real_name(input.path()) == model_) return;
    for (const std::string& path : input.paths()) of_input_.insert(real_path(path));
  }

  /// How the file can get this location, if it can.
  std::optional<Action> action_at(const std::string& location, const ModelImage::DataFile& file) {
    const fs::path path = (folder_ / location).lexically_normal();
    if (path == model_) return std::nullopt;
    if (!lies_within(real_path(path.parent_path()), folder_)) {
      throw FileError("can't write {}: a link leads it out of the model's folder", path.string());
    }
    if (!fs::exists(fs::symlink_status(path))) return Action::create;
    if (!fs::is_regular_file(path)) return std::nullopt;
    // Runtimes reject a link, as the Hugging Face cache has them. A copy in its place harms nobody.
    if (same_file(file.source, path) || file.content.equals(Bytes::map(path))) {
      return fs::is_symlink(path) ? Action::create : Action::share;
    }
    const fs::path interim = fs::path(path).concat(interim_suffix);
    if (is_write_protected(path) || others_need(path) || others_need(interim)) return std::nullopt;
    // After an interrupted replacement, the old model needs only the interim name.
    if (users_.of(interim).contains(model_)) return Action::create;
    return users_.of(path).contains(model_) ? std::optional(Action::replace) : std::nullopt;
  }

 private:
  bool others_need(const fs::path& file) {
    const std::set<fs::path> users = users_.of(file);
    return users.size() > users.count(model_) || of_input_.contains(real_path(file));
  }

  fs::path model_;
  fs::path folder_;
  DataUsers users_;
  /// The input may lie anywhere, and reach into this folder by a link.
  std::set<fs::path> of_input_;
};

}  // namespace

std::string proper_location(const std::string& location) {
  return location.ends_with(interim_suffix) ? location.substr(0, location.size() - interim_suffix.size()) : location;
}

std::vector<DataPlacement> place_data_files(const ModelImage& image, const InputFiles& input,
                                            const std::string& destination) {
  OutputFolder folder(input, destination);
  std::set<fs::path> reserved;
  for (const fs::path location : image.data_files | std::views::keys) reserved.insert(location.lexically_normal());
  int number = 0;
  // For out.onnx these are out.onnx.data, out.onnx.data.2 and so on.
  const auto next_spare_name = [&] {
    return ++number == 1 ? data_name_for(destination) : fmt::format("{}.{}", data_name_for(destination), number);
  };

  std::vector<DataPlacement> placements;
  for (const auto& [location, file] : image.data_files) {
    for (std::string name = proper_location(location);; name = next_spare_name()) {
      const fs::path normal = fs::path(name).lexically_normal();
      const auto action = name == location || !reserved.contains(normal) ? folder.action_at(name, file) : std::nullopt;
      if (!action) continue;
      reserved.insert(normal);
      placements.push_back({location, name, *action});
      break;
    }
  }
  return placements;
}

}  // namespace onnxfix
