#include "io/staged_model.h"

#include <filesystem>

#include "base/parallel.h"

namespace onnxfix {

namespace fs = std::filesystem;
using Action = DataPlacement::Action;

StagedModel::StagedModel(const ModelImage& image, const std::string& source, const std::string& destination)
    : image_(image), destination_(destination), in_place_(same_file(source, destination)) {
  for (const auto& [location, file] : image.data_files) {
    if (same_file(file.source, destination))
      throw FileError("can't write {}: the model's weights are in it", destination);
  }
  model_file_.emplace(destination);
  // Another process may be writing a data file of the same name. What holds once the files are locked counts.
  for (auto found = place_data_files(image, source, destination); found != placements_;) {
    placements_ = found;
    data_files_.clear();
    for (const DataPlacement& placement : placements_) {
      if (placement.action != Action::share)
        data_files_.emplace_back(path_of(placement, placement.action == Action::replace));
    }
    if (!data_files_.empty()) found = place_data_files(image, source, destination);
  }
  writing_ = in_background([this, stop = stop_.get_token()] { write(stop); });
}

std::string StagedModel::path_of(const DataPlacement& placement, bool interim) const {
  return fs::path(destination_).parent_path() / (placement.new_location + std::string(interim ? interim_suffix : ""));
}

FileImage StagedModel::model_file(bool interim) const {
  std::map<std::string, std::string> locations;
  for (const DataPlacement& placement : placements_) {
    const std::string name =
        placement.new_location + std::string(interim && placement.action == Action::replace ? interim_suffix : "");
    if (name != placement.location) locations[placement.location] = name;
  }
  return image_.relocated(locations);
}

void StagedModel::fill(StagedFile& file, const DataPlacement& placement, const std::stop_token& stop) const {
  const ModelImage::DataFile& data = image_.data_files.at(placement.location);
  if (!file.clone(data.source)) file.write(data.content, stop);
  if (in_place_) file.sync();
}

void StagedModel::write(const std::stop_token& stop) {
  for (auto file = data_files_.begin(); const DataPlacement& placement : placements_) {
    if (placement.action != Action::share && !stop.stop_requested()) fill(*file++, placement, stop);
  }
  model_file_->write(model_file(true), stop);
  if (in_place_) model_file_->sync();
}

// Two files can't be replaced at once. So where the old model needs a data file's name, the new one uses an interim
// name first, and switches back once the proper name holds the new data too.
void StagedModel::commit() {
  writing_.get();
  std::deque<StagedFile> final_data_files;
  for (const DataPlacement& placement : placements_) {
    if (placement.action == Action::replace) fill(final_data_files.emplace_back(path_of(placement, false)), placement);
  }
  for (StagedFile& file : data_files_) file.commit();
  model_file_->commit();
  if (!final_data_files.empty()) {
    for (StagedFile& file : final_data_files) file.commit();
    model_file_.emplace(destination_).write(model_file(false));
    if (in_place_) model_file_->sync();
    model_file_->commit();
  }
  std::error_code absent;
  for (const DataPlacement& placement : placements_) fs::remove(path_of(placement, true), absent);
}

}  // namespace onnxfix
