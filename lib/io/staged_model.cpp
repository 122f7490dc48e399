// A model's own lock keeps other runs from writing that model. But its neighbours may come to share its data files, so
// the folder has a lock too. It is held only from the last look at who uses what until the last rename.

#include "io/staged_model.h"

#include <filesystem>

#include "base/parallel.h"
#include "base/text.h"
#include "io/data_users.h"
#include "io/paths.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;
using Action = DataPlacement::Action;

fs::path folder_lock_for(const std::string& model) { return fs::path(model).parent_path() / ".onnxfix-lock"; }

class FolderLock {
 public:
  explicit FolderLock(const std::string& model) : lock_(folder_lock_for(model), model) {
    wait_for_lock([&] { return lock_.try_lock(); }, "in " + real_name(model).parent_path().string());
  }

 private:
  FileLock lock_;
};

/// The data locations of the model that is to be replaced. An empty file, as `mktemp` makes it, has nothing to lose.
std::set<std::string> locations_of_old_model(const std::string& path) {
  if (size_of(path) == 0) return {};
  const std::unique_ptr<Model> model = peek_at_model(path);
  if (!model) throw FileError("can't write {}: it exists and is no model; delete it, or choose another name", path);
  return data_locations(*model);
}

}  // namespace

StagedModel::StagedModel(const ModelImage& image, const InputFiles& input, const std::string& destination,
                         StagedFiles& files)
    : image_(image),
      input_(input),
      destination_(destination),
      files_(files),
      in_place_(same_file(input.path(), destination)),
      readers_(input.paths()),
      old_locations_(in_place_ ? input.locations() : locations_of_old_model(destination)) {
  // In place, each file holds what it held before, unless weights come into the model file.
  if (!in_place_ || image.external_tensors < input.external_tensors()) readers_of_replacement_ = readers_;
  placements_ = place_data_files(image, input, destination);
  writing_ = in_background([this, stop = stop_.get_token()] { write(stop); });
}

std::string StagedModel::path_of(const std::string& location) const {
  return fs::path(destination_).parent_path() / location;
}

NewFile StagedModel::model_file(bool interim) const {
  std::map<std::string, std::string> locations;
  for (const DataPlacement& placement : placements_) {
    const std::string name =
        placement.new_location + std::string(interim && placement.action == Action::replace ? interim_suffix : "");
    if (name != placement.location) locations[placement.location] = name;
  }
  return {.path = destination_,
          .content = image_.relocated(locations),
          .readers = readers_of_replacement_,
          .sync = in_place_};
}

NewFile StagedModel::data_file(const DataPlacement& placement, bool interim) const {
  const ModelImage::DataFile& data = image_.data_files.at(placement.location);
  const std::string path = path_of(placement.new_location);
  const bool replaces = fs::exists(path);
  // When root converts a user's model, the user must be able to read a new data file too.
  return {.path = path + std::string(interim ? interim_suffix : ""),
          .content = data.content,
          .readers = replaces ? readers_of_replacement_ : readers_,
          .copy_of = data.source,
          .predecessor = replaces ? path : destination_,
          .sync = in_place_};
}

// Two files can't be replaced at once. So where the old model needs a data file's name, the new one uses an interim
// name first, and switches back once the proper name holds the new data too.
void StagedModel::write(const std::stop_token& stop) {
  const auto add = [&](const NewFile& file) {
    if (!stop.stop_requested()) files_.add(file, stop);
  };
  for (const DataPlacement& placement : placements_) {
    if (placement.action != Action::share) add(data_file(placement, placement.action == Action::replace));
  }
  if (std::ranges::contains(placements_, Action::replace, &DataPlacement::action)) add(model_file(true));
  for (const DataPlacement& placement : placements_) {
    if (placement.action == Action::replace) add(data_file(placement, false));
  }
  add(model_file(false));
}

Strings StagedModel::commit() {
  writing_.get();
  {
    std::optional<FolderLock> lock;
    if (!placements_.empty()) lock.emplace(destination_);
    if (auto now = place_data_files(image_, input_, destination_); now != placements_) {
      placements_ = std::move(now);
      files_.discard();
      write({});
    }
    input_.require_unchanged();
    files_.commit();
  }
  Strings locations;
  for (const DataPlacement& placement : placements_) locations.push_back(placement.new_location);
  old_locations_.insert_range(locations);
  remove_data_leftovers(destination_, old_locations_);
  return locations;
}

void remove_data_leftovers(const std::string& model, const std::set<std::string>& locations) try {
  const fs::path folder = real_name(model).parent_path();
  std::error_code absent;
  std::vector<fs::path> interim_files;
  for (const std::string& location : locations) {
    const fs::path path = real_name(folder / proper_location(location));
    if (!lies_within(path.parent_path(), folder)) continue;
    remove_leftover(path);
    if (const fs::path interim = fs::path(path).concat(interim_suffix); fs::exists(interim, absent)) {
      interim_files.push_back(interim);
    }
  }
  if (interim_files.empty()) {
    // If nobody holds the folder's lock, taking it and letting go removes it.
    if (fs::exists(folder_lock_for(model), absent)) FileLock(folder_lock_for(model), model).try_lock();
    return;
  }
  const FolderLock lock(model);
  DataUsers users(folder);
  for (const fs::path& file : interim_files) {
    if (users.of(file).empty()) fs::remove(file, absent);
  }
} catch (const Error&) {
  return;  // The model is whole, so a read-only folder or a lack of time only leaves this to the next run.
}

void require_model_name(const std::string& path) {
  static const std::set<std::string> foreign{
      ".7z",        ".bz2",         ".ckpt", ".dlc",    ".engine", ".gguf", ".gz",   ".h5",  ".keras", ".mlmodel",
      ".mlpackage", ".mnn",         ".npy",  ".npz",    ".ort",    ".pkl",  ".plan", ".pt",  ".pte",   ".pth",
      ".rknn",      ".safetensors", ".tar",  ".tflite", ".tgz",    ".trt",  ".xz",   ".zip", ".zst"};
  const std::string extension = lower_case(fs::path(path).extension().string());
  if (foreign.contains(extension)) {
    throw UsageError("{}: {} names another format, and onnxfix writes only ONNX; name it .onnx", path, extension);
  }
}

}  // namespace onnxfix
