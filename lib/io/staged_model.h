#pragma once

#include <deque>
#include <memory>
#include <string>

#include "io/model_file.h"
#include "io/staged_file.h"

namespace onnxfix {

/// A model and its external data, written beside their destination but not yet in place. Dropping it
/// leaves the disk as it was. Every method throws FileError.
class StagedModel {
 public:
  /// Stages `model`, which was read from `source`. If it is `unchanged`, the source's bytes are copied.
  StagedModel(const ModelFile& source, const Model& model, bool unchanged, const std::string& destination);

  /// The model as a reader of the staged files would see it.
  std::unique_ptr<Model> read_back() const;
  void commit();

 private:
  void stage_data_files(const Model& model, const std::string& destination);

  std::string source_path_;
  bool replaces_source_;
  StagedFile model_file_;
  std::deque<StagedFile> data_files_;
};

}  // namespace onnxfix
