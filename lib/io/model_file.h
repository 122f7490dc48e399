#pragma once

#include <memory>
#include <string>

#include "io/text_format.h"
#include "ir/model.h"

namespace onnxfix {

/// A model file, mapped once. It keeps its content even if the path is replaced meanwhile.
class ModelFile {
 public:
  /// Throws FileError.
  explicit ModelFile(std::string path);

  const std::string& path() const { return path_; }
  Format format() const { return format_of(path_); }
  const Bytes& content() const { return content_; }

  /// A new reading of the model. Throws FileError, saying what the file is if it is no model.
  std::unique_ptr<Model> read() const;

 private:
  std::string path_;
  Bytes content_;
};

/// The model in a file of any name, such as `model.onnx.bak`, without its external data. Null if the file can't be read
/// or holds no model.
std::unique_ptr<Model> peek_at_model(const std::string& path);

}  // namespace onnxfix
