#include "io/staged_model.h"

#include <filesystem>
#include <limits>
#include <set>

#include "io/decode.h"
#include "io/encode.h"
#include "io/external_data.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

}  // namespace

StagedModel::StagedModel(const ModelFile& source, const Model& model, bool unchanged, const std::string& destination)
    : source_path_(source.path()), replaces_source_(same_file(source.path(), destination)), model_file_(destination) {
  stage_data_files(model, destination);
  if (unchanged && source.format() == format_of(destination)) {
    model_file_.append(source.content());
    return;
  }
  if (format_of(destination) != Format::binary) throw FileError("can't write {}: only binary models", destination);
  const wire::Builder encoded = encode_model(model);
  if (encoded.size() > std::numeric_limits<int>::max()) throw FileError("can't write {}: it passes 2 GiB", destination);
  for (const Bytes& piece : encoded.pieces()) model_file_.append(piece);
}

void StagedModel::stage_data_files(const Model& model, const std::string& destination) {
  std::set<std::string> locations;
  for_each_literal(model, [&](const Literal& literal, const std::string&) {
    if (literal.external && literal.external->bytes) locations.insert(literal.external->location());
  });
  DataFolder source(source_path_);
  for (const std::string& location : locations) {
    const fs::path from = fs::absolute(source_path_).parent_path() / location;
    const fs::path to = fs::absolute(destination).parent_path() / location;
    if (same_file(from, destination)) throw FileError("can't write {}: the model's weights are in it", destination);
    if (!fs::exists(to)) {
      data_files_.emplace_back(to).append(source.file(location));
    } else if (!same_file(from, to) && Bytes::map(to) != source.file(location)) {
      throw FileError("can't write {}: another model may need what it holds; remove it, or choose another folder",
                      to.string());
    }
  }
}

std::unique_ptr<Model> StagedModel::read_back() const {
  auto model = decode_model(model_file_.content());
  model->path = source_path_;
  resolve_external_data(*model);
  return model;
}

void StagedModel::commit() {
  const auto durability = replaces_source_ ? StagedFile::Durability::synced : StagedFile::Durability::cached;
  for (StagedFile& file : data_files_) file.commit(durability);
  model_file_.commit(durability);
}

}  // namespace onnxfix
