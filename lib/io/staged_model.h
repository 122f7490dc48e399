#pragma once

#include <future>
#include <string>

#include "io/data_placement.h"
#include "io/staged_file.h"

namespace onnxfix {

/// Writes a model and its data files beside their destination, in the background. `commit` puts them in place so
/// that, at whatever moment the process dies, the old or the new model is there whole. Without it, the disk stays as it
/// was. Every method throws FileError.
class StagedModel {
 public:
  /// `files` are those for the destination. All the arguments must outlive it.
  StagedModel(const ModelImage& image, const InputFiles& input, const std::string& destination, StagedFiles& files);
  StagedModel(const StagedModel&) = delete;
  StagedModel& operator=(const StagedModel&) = delete;
  ~StagedModel() { stop_.request_stop(); }

  /// Returns the locations of the data files that the model now needs.
  Strings commit();

 private:
  std::string path_of(const std::string& location) const;
  NewFile model_file(bool interim) const;
  NewFile data_file(const DataPlacement& placement, bool interim) const;
  void write(const std::stop_token& stop);

  const ModelImage& image_;
  const InputFiles& input_;
  std::string destination_;
  StagedFiles& files_;
  /// What replaces the user's only copy must be on disk first. Any other output can be made again.
  bool in_place_;
  /// For a file that is new, and for one that takes another's place.
  Readers readers_;
  Readers readers_of_replacement_;
  /// Those of the model that is being replaced.
  std::set<std::string> old_locations_;
  std::vector<DataPlacement> placements_;
  std::stop_source stop_;
  /// Last, so that it ends before the rest goes.
  std::future<void> writing_;
};

/// Removes what killed runs left of a model with these data files, unless some model needs it.
void remove_data_leftovers(const std::string& model, const std::set<std::string>& locations);

/// Throws UsageError if the extension promises a format that onnxfix doesn't write, as `.tflite` does.
void require_model_name(const std::string& path);

}  // namespace onnxfix
