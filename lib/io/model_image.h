#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/file_image.h"
#include "io/model_file.h"

namespace onnxfix {

/// Exactly the bytes that a model's files will have, before any is written. Reading the model back from it lets
/// verification run while the weights are still being copied, and in a dry run.
struct ModelImage {
  /// If the model is still what a file holds, pass that as `unchanged`, and its own bytes are used.
  /// Throws FileError if the format can't hold it.
  ModelImage(const Model& model, Format format, const ModelFile* unchanged = nullptr);

  struct DataFile {
    FileImage content;
    /// The file that it is a plain copy of, if it is one.
    std::string source;
  };

  Format format;
  FileImage model_file;
  /// By location.
  std::map<std::string, DataFile> data_files;
  size_t external_tensors = 0;

  /// The model as a reader of these files will see it.
  std::unique_ptr<Model> read_back() const;
  /// The model file, if the data files had other locations: these, by their present ones.
  FileImage relocated(const std::map<std::string, std::string>& locations) const;
};

}  // namespace onnxfix
