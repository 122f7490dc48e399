#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "ir/model.h"

namespace onnxfix {

/// The data files that a model may read: those below its folder, or below the folder that the model file itself
/// resolves to (the Hugging Face cache links both into blobs/). Copying any other file to the output would leak it.
/// So would copying a hidden one, such as `.ssh/id` for a model in the home folder.
class DataFolder {
 public:
  explicit DataFolder(const std::filesystem::path& model_path);

  /// The whole file at a location. Throws FileError, with what the user can do.
  const Bytes& file(const std::string& location);
  /// Fills in `bytes`, or else `problem`.
  Literal::External resolve(Literal::External external, const Literal& literal);

 private:
  std::filesystem::path folder_;
  std::filesystem::path linked_folder_;
  std::map<std::string, Bytes> files_;
};

struct ByteRange {
  size_t offset;
  size_t length;
};

/// Where in its file an external tensor says that it lies. Throws FileError if the entries aren't numbers.
ByteRange external_range(const Literal::External& external, const Literal& literal);

/// Points each external tensor of a model that has a `path` at its bytes, or says why it can't.
void resolve_external_data(Model& model);

}  // namespace onnxfix
