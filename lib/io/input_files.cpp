#include "io/input_files.h"

#include "io/data_users.h"
#include "ir/walk.h"

namespace onnxfix {

void InputFiles::add_data_of(const Model& model) {
  locations_ = data_locations(model);
  files_ = ModelFiles::with_data(path_, locations_);
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external) ++external_tensors_;
  });
}

Strings InputFiles::paths() const {
  Strings paths{path_};
  for (const std::string& location : files_.data)
    paths.push_back(std::filesystem::path(path_).parent_path() / location);
  return paths;
}

void InputFiles::require_unchanged() const {
  if (stamp_of(path_) == model_stamp_ && ModelFiles::with_data(path_, locations_).stamp == files_.stamp) return;
  throw FileError("{} or its data changed while it was in use; run this again once nothing else writes it", path_);
}

}  // namespace onnxfix
