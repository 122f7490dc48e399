#pragma once

#include <deque>
#include <future>
#include <optional>
#include <string>

#include "io/data_placement.h"
#include "io/staged_file.h"

namespace onnxfix {

/// Writes a model and its data files beside their destination, in the background. `commit` puts them in place so
/// that, at whatever moment the process dies, the old or the new model is there whole. Dropping it instead leaves the
/// disk as it was. Every method throws FileError.
class StagedModel {
 public:
  /// The image must outlive it.
  StagedModel(const ModelImage& image, const std::string& source, const std::string& destination);
  StagedModel(const StagedModel&) = delete;
  StagedModel& operator=(const StagedModel&) = delete;
  ~StagedModel() { stop_.request_stop(); }

  void commit();

 private:
  std::string path_of(const DataPlacement& placement, bool interim) const;
  void fill(StagedFile& file, const DataPlacement& placement, const std::stop_token& stop = {}) const;
  FileImage model_file(bool interim) const;
  void write(const std::stop_token& stop);

  const ModelImage& image_;
  std::string destination_;
  /// What replaces the user's only copy must be on disk first. Any other output can be made again.
  bool in_place_;
  std::vector<DataPlacement> placements_;
  std::optional<StagedFile> model_file_;
  std::deque<StagedFile> data_files_;
  std::stop_source stop_;
  /// Last, so that it ends before the rest goes.
  std::future<void> writing_;
};

}  // namespace onnxfix
