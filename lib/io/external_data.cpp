#include "io/external_data.h"

#include <charconv>

#include "base/error.h"
#include "io/paths.h"
#include "ir/walk.h"

namespace onnxfix {
namespace {

namespace fs = std::filesystem;

std::optional<size_t> number_entry(const Literal::External& external, std::string_view key) {
  return external.find(key).transform([&](std::string_view text) {
    size_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) throw FileError("its {}, '{}', is not a byte count", key, text);
    return number;
  });
}

}  // namespace

ByteRange external_range(const Literal::External& external, const Literal& literal) {
  // As in onnxruntime, a length of 0 or none means that of the tensor.
  const size_t length = number_entry(external, "length").value_or(0);
  return {number_entry(external, "offset").value_or(0), length > 0 ? length : literal.raw_size()};
}

DataFolder::DataFolder(const fs::path& model_path)
    : folder_(real_path(fs::absolute(model_path).parent_path())), linked_folder_(real_path(model_path).parent_path()) {}

const Bytes& DataFolder::file(const std::string& location) {
  if (const auto known = files_.find(location); known != files_.end()) return known->second;
  if (location.empty()) throw FileError("it is marked as external, but names no file");
  const fs::path real = real_path(folder_ / location);
  const bool climbs = fs::path(location).is_absolute() || std::ranges::contains(fs::path(location), "..");
  if (climbs || location.contains('\0') || !(lies_within(real, folder_) || lies_within(real, linked_folder_))) {
    throw FileError("it is stored in '{}', which is outside the model's folder", location);
  }
  const fs::path& home = lies_within(real, linked_folder_) ? linked_folder_ : folder_;
  if (is_hidden(location) || is_hidden(real.lexically_relative(home))) {
    throw FileError("it is stored in '{}', which is or leads to a hidden file or folder, and may be private", location);
  }
  if (std::error_code ignored; !fs::exists(real, ignored)) {
    throw FileError("it is stored in '{}', which is not in this folder", location);
  }
  return files_[location] = Bytes::map(real);
}

Literal::External DataFolder::resolve(Literal::External external, const Literal& literal) {
  external.bytes.reset();
  try {
    const Bytes& whole = file(external.location());
    const auto [offset, length] = external_range(external, literal);
    if (offset > whole.size() || length > whole.size() - offset) {
      const bool pointer = whole.view().starts_with("version https://git-lfs");
      throw FileError("it takes {} bytes from offset {} of '{}', which {}", length, offset, external.location(),
                      pointer ? "is a Git LFS pointer" : fmt::format("has only {}", whole.size()));
    }
    external.bytes = whole.slice(offset, length);
    external.problem.clear();
  } catch (const Error& error) {
    external.problem = error.what();
  }
  return external;
}

void resolve_external_data(Model& model) {
  std::optional<DataFolder> folder;
  rewrite_literals(model, [&](const Literal& literal, const std::string&) -> LiteralRef {
    if (!literal.external) return nullptr;
    if (!folder) folder.emplace(model.path);
    auto resolved = std::make_shared<Literal>(literal);
    resolved->external = folder->resolve(*literal.external, literal);
    return resolved;
  });
}

}  // namespace onnxfix
